/* What the state holds of one object, as a JSON map. Times are seconds since 1970.
 *
 *   uid                       the object that the record is about
 *   reported, events,         what has been reported, so that a restart repeats nothing
 *     policyReport
 *   told                      by rule, the start of what was reported, to say what has cleared
 *   reportedLow               the `rules` whose reported findings are low
 *   repairs, nudges, deleted  when it was repaired, caused a nudge or was deleted
 *   attempt                   a repair's write whose outcome is not known yet
 *   repaired                  a digest of the findings that were last repaired
 *   rolling, gaveUp           the rules whose repair waits for the pods, or has stopped
 *   spentBreakGlass           a break-glass annotation whose edit was undone
 *
 * The other keys are the rules' own:
 *
 *   baseline         see policy/rules/rbac/baseline.h
 *   revision         the workload's revision when it was last seen
 *   inputs, pending  the digest of each ConfigMap and Secret as all pods last had it, and as it is
 *                    now where that differs
 *   changed          the last write of those: `at`, `version`, and `unseen` if nobody watched; when
 *                    stale pods were `found`, the `revision` then, and the `answer`: 0 for no
 *                    rollout since, 1 for one within the grace period, 2 for a later one
 *   confirmed        when `inputs` were last current: `at`, and `settled` once the pods had started
 *   podsReplaced     a DaemonSet's `revision`, when its `newest` pod was made, a `node` that had
 *                    one, and the last three `times` that all were replaced
 *   evictions        a digest of its `placement`, the nodes' version `since` which it has run so,
 *                    and up to 100 `nodes` that it was evicted from, each with the taint's key
 *   history, version of an owner: see policy/family/history.h; and the version of its API that
 *                    this was read in
 *   links            a `list` of learned links (policy/links/learned.h), each perhaps `tentative`;
 *                    `pod`, a digest of the fields that can be linked, unchanged `since` then
 *
 * The record of a kind of owner has a list of `links`, and when it was last `pruned`. */
#pragma once

#include "policy/repair.h"
#include "state/state.h"

#define VERSION_KEY "version"

struct record {
    char *uid;
    json_object *memory; /* the rules' own keys, and any that this release does not know */
    time_t deleted_at;   /* when it was first seen to be gone, or 0 */
    uint64_t reported[MOST_RULES]; /* by rule: the digest of the findings that an Event announced */
    rule_set reported_low; /* of those, the ones that are low, and get a Warning if they rise */
    json_object *told;     /* by rule name, the start of what that Event said */
    int64_t events;        /* how many have been sent */
    bool has_policy_report;
    struct repair_history repair;
    char *text; /* as it stands in the state */
};

#define AUTO_RECORD AUTO(record_done)
void record_done(struct record *record);

/* NULL gives an empty record, and an empty record prints as NULL. */
struct record record_parse(const struct config *config, const char *text);
char *record_print(const struct config *config, const struct record *record);

/* As state_put and state_commit: they fail if the state's text is no longer the one it was read
 * from. */
bool record_put(const struct config *config, struct record *record, struct state *state,
                const char *key);
enum kube_status record_commit(const struct config *config, struct record *record,
                               struct state *state, const char *key, struct error *err);

#define GATE_KEY "rollout"

/* Which workload a repair is rolling; see state/rollouts.h. */
struct gate_record {
    char *object;        /* its key; NULL if none is rolling */
    int64_t generation;  /* before the repair's write */
    int64_t unavailable; /* pods that were down already, and are not this rollout's doing */
    time_t since;
    bool was_rolling; /* for an earlier repair, whether or not this write lands */
};

#define AUTO_GATE_RECORD AUTO(gate_record_done)
void gate_record_done(struct gate_record *gate);
struct gate_record gate_record_parse(const char *text);
char *gate_record_print(const struct gate_record *gate);
