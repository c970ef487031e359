/* Which parts of a DaemonSet's pod are its own and which Holdfast added, before and after a write.
 *
 * Format: the note, the annotation holdfast.dev/added-tolerations, is the JSON list of the added
 * tolerations. holdfast.dev/withdrawn-tolerations keeps the last ten former lists, up to 32 KiB, by
 * which a rollback is known. Each expression of a fence has the further value added-by-holdfast. */
#pragma once

#include "policy/rules/toleration/fence.h"
#include "policy/rules/toleration/note.h"
#include "policy/subject.h"

/* The chart's admission policy, and then each call of the webhook, may put additions into one
 * write. This condition in the object's status tells the next of them what the writer did not give:
 * its message lists those tolerations. The API server stores no status from such a write. */
#define TRACE_TYPE "holdfast.dev/Added"
#define TRACE_BY_WEBHOOK "Webhook"
#define TRACE_FIELDS "/status/conditions"

struct additions {
    json_object *tolerations;
    node_traits fence;
};

/* With no old object, or where the write restates the note, "before" is the object itself. */
struct ledger {
    const struct kind *kind;
    const json_object *before;
    const json_object *trace; /* NULL unless something has been put into this write */
    json_object *written;     /* its tolerations, as the writer gave them */
    json_object *own;         /* its pod spec without additions */
    json_object *own_before;
    json_object *carried;   /* the added tolerations among the written ones */
    struct additions kept;  /* those that it had before, but for any that the writer now lists */
    json_object *noted;     /* the same, with those that it lost while Holdfast was down */
    json_object *withdrawn; /* the lists that it had before those */
    bool restates;          /* the writer gives the note, as a fix does */
    bool lists_fence;
    bool returns; /* it rolls back to one of the withdrawn lists */
};

#define AUTO_LEDGER AUTO(ledger_done)
void ledger_done(struct ledger *ledger);

/* Whether either object has a note or a fence. */
bool ledger_has_entries(const struct subject *subject);

/* Whether the lists are too long for ledger_of. */
bool ledger_is_too_long(const struct subject *subject);

/* `owners_list` is what its owner lists, or NULL. */
struct ledger ledger_of(const struct subject *subject, const json_object *owners_list);

/* Whether its own tolerations, or the nodes that it selects, are not what they were. */
bool ledger_placement_changes(const struct ledger *ledger);

/* These two give a new reference, to what may be shared. */

/* Its own pod spec with these. What has not changed stands exactly as it did. */
json_object *ledger_pod_new(const struct ledger *ledger, struct additions additions);

/* Its own list with the additions: at the end, or ahead of the first with a time limit. */
json_object *ledger_placed_new(const json_object *own, const json_object *additions);
