#include "controller/repair/gate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "controller/events.h"
#include "model/workload.h"
#include "policy/fields.h"

#define GATE_KEY "rollout"

enum {
    POLL_MS = 500,
    STUCK_POLL_MS = 3000,
    /* A patch that has not landed by now never will: its controller died, or it was refused. */
    LANDING_S = REQUEST_TIMEOUT_MS / 1000 + 5,
};

bool rollout_gate_admits(const struct auditor_context *context, const char *key)
{
    AUTO_JSON json_object *gate = state_get(&context->state, GATE_KEY);

    return doc_is_empty(gate) || text_equal(doc_string_at(gate, "object"), key);
}

bool rollout_gate_enter(struct auditor_context *context, const char *key,
                        const json_object *workload, struct error *err)
{
    AUTO_JSON json_object *before = state_get(&context->state, GATE_KEY);
    AUTO_JSON json_object *gate = doc_object_new();

    doc_set_string(gate, "object", key);
    doc_set_int(gate, "generation", doc_int_at(workload, "metadata", "generation"));
    /* Pods that were down before are not this rollout's doing. */
    doc_set_int(gate, "unavailable",
                doc_is_empty(before) ? progress_unavailable(workload)
                                     : doc_int_at(before, "unavailable"));
    doc_set_int(gate, "since", time(NULL));
    return state_commit(&context->state, GATE_KEY, gate, err);
}

static bool has_ended(const json_object *gate, const json_object *workload)
{
    if (doc_int_at(workload, "metadata", "generation") == doc_int_at(gate, "generation")) {
        return time(NULL) - doc_int_at(gate, "since") > LANDING_S;
    }
    return progress_has_finished(workload, doc_int_at(gate, "unavailable")) ||
           object_is_terminating(workload);
}

static void raise_alarm(struct auditor_context *context, const json_object *gate,
                        const json_object *workload)
{
    AUTO_FREE char *occasion = text_format("%" PRId64, doc_int_at(gate, "since"));
    AUTO_FREE char *message = text_format(
        "The rollout that a repair started at %s has not finished, and %" PRId64
        " of its pods are unavailable. No other workload is repaired until it finishes or is "
        "deleted. To roll it back, first annotate it with " IGNORE_ANNOTATION
        "=toleration,rollout and correct its owner.",
        clock_format(doc_int_at(gate, "since")).text, progress_unavailable(workload));

    context->counts.rollout_stuck = events_send(
        context->client, workload, &(struct event){"RolloutStuck", true, message, occasion});
}

int64_t rollout_gate_check(struct auditor_context *context)
{
    AUTO_JSON json_object *gate = state_get(&context->state, GATE_KEY);
    AUTO_JSON json_object *workload = NULL;
    AUTO_FREE char *key = text_copy(doc_string_at(gate, "object"));
    struct error err;

    if (key != NULL) {
        struct lookup_key parts = inventory_key_split(key);
        struct kube_ref ref = {parts.group, "v1", parts.kind, parts.namespace, parts.name};
        enum kube_status status = kube_get(context->client, &ref, fields_for_lookup,
                                           clock_now_ms() + REQUEST_TIMEOUT_MS, &workload, &err);

        if (!(status == KUBE_NOT_FOUND || (status == KUBE_OK && has_ended(gate, workload))) ||
            !state_commit(&context->state, GATE_KEY, NULL, &err)) {
            bool late = (time(NULL) - doc_int_at(gate, "since")) * 1000 >
                        context->config->rollout_timeout_ms;

            if (late && status == KUBE_OK && !context->counts.rollout_stuck) {
                raise_alarm(context, gate, workload);
            }
            return clock_now_ms() + (late ? STUCK_POLL_MS : POLL_MS);
        }
    }
    context->counts.rollout_stuck = false;
    return NEVER;
}
