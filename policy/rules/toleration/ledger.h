/* Which of a DaemonSet's tolerations are its own and which Holdfast added, before and after a
 * write, and the patch that leaves it with others. */
#pragma once

#include "policy/subject.h"

/* The lists are never NULL, but for the first two and the last two. */
struct ledger {
    const json_object *present; /* its tolerations, as written */
    const json_object *old;     /* as they were */
    json_object *own;
    json_object *added;   /* those of `present` that are Holdfast's */
    json_object *earlier; /* what Holdfast had added, whether or not this write has them */
    json_object *old_own;
    json_object *old_added;
    json_object *noted;     /* what the annotation listed before, or is guessed to have */
    json_object *withdrawn; /* the lists that it held before that */
    bool restates;          /* the write itself changes the annotation, as a fix does */
    bool guesses;           /* `noted` is a catch-all that no annotation lists */
    bool returns; /* `added` is one of the withdrawn lists, which this write brings back */
};

#define AUTO_LEDGER AUTO(ledger_done)
void ledger_done(struct ledger *ledger);

/* Whether the lists are too long for ledger_of. */
bool ledger_is_too_long(const struct subject *subject);

/* Whether a manifest, and so not Holdfast, gave the workload a catch-all and nothing else. */
bool ledger_has_own_catch_all(const json_object *workload);

struct ledger ledger_of(const struct subject *subject);

/* Whether, but for what Holdfast adds, an update leaves the pod template as it was. */
bool ledger_is_same_template(const struct ledger *ledger, const struct subject *subject);

/* Leaves the object with these tolerations. It may be empty. */
json_object *ledger_list_patch_new(const struct ledger *ledger, const json_object *tolerations);

/* Appends what makes the annotations fit a DaemonSet that is left with these tolerations, of which
 * those are the additions. With `always`, a lack of additions is noted too. */
void ledger_append_note(const struct ledger *ledger, const struct subject *subject,
                        const json_object *tolerations, const json_object *additions, bool always,
                        json_object *patch);

/* Appends what leaves no conflict over a list that is not as its writer gave it. */
void ledger_append_hand_back(const struct ledger *ledger, const struct subject *subject,
                             json_object *patch);
