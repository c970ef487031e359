/* Which of a DaemonSet's tolerations are its own and which Holdfast added, before and after a
 * write, and the patch that leaves it with others. */
#pragma once

#include "policy/subject.h"

/* The lists are never NULL, but for the first two. */
struct ledger {
    const json_object *present; /* its tolerations, as written */
    const json_object *old;     /* as they were */
    json_object *own;
    json_object *added;   /* those of `present` that are Holdfast's */
    json_object *earlier; /* what Holdfast had added, whether or not this write has them */
    json_object *old_own;
    json_object *old_added;
    bool restates; /* the write itself changes the annotation, as a fix does */
};

#define AUTO_LEDGER AUTO(ledger_done)
void ledger_done(struct ledger *ledger);

struct ledger ledger_of(const struct subject *subject);

/* Whether, but for what Holdfast adds, an update leaves the pod template as it was. */
bool ledger_is_same_template(const struct ledger *ledger, const struct subject *subject);

/* Leaves the object with these tolerations. It may be empty. */
json_object *ledger_list_patch_new(const struct ledger *ledger, const json_object *tolerations);

/* Appends what makes the annotation list these additions, and leaves no conflict over them. */
void ledger_append_note(const struct ledger *ledger, const struct subject *subject,
                        const json_object *additions, json_object *patch);
