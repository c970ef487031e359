/* What the state holds of one object. docs/controller.md gives the format. */
#pragma once

#include "policy/repair.h"
#include "state/state.h"

struct record {
    char *uid;
    json_object *memory; /* the rules' own keys, and any that this release does not know */
    time_t deleted_at;   /* when it was first seen to be gone, or 0 */
    uint64_t reported[MOST_RULES]; /* by rule: the digest of the findings that an Event announced */
    rule_set reported_low; /* of those, the ones that are low, and get a Warning if they rise */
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
