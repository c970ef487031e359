#include "controller/repair/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "controller/events.h"
#include "model/workload.h"

enum {
    POLL_MS = 500,
    STUCK_POLL_MS = 3000,
};

bool gate_is_open(const struct controller_context *context)
{
    return state_get(&context->state, GATE_KEY) == NULL;
}

bool gate_admits(const struct controller_context *context, const char *key)
{
    AUTO_GATE_RECORD struct gate_record gate =
        gate_record_parse(state_get(&context->state, GATE_KEY));

    return gate_is_open(context) || text_equal(gate.object, key);
}

void gate_entry_done(struct gate_entry *entry)
{
    free(entry->before);
    free(entry->after);
}

bool gate_enter(struct controller_context *context, const char *key, const json_object *workload,
                struct gate_entry *out, struct error *err)
{
    const struct kind *kind = kind_of(workload);

    if (!gate_admits(context, key)) {
        return error_set(err, "another workload is rolling");
    }
    out->before = text_copy(state_get(&context->state, GATE_KEY));
    AUTO_GATE_RECORD struct gate_record gate = gate_record_parse(out->before);
    gate.was_rolling = gate.object != NULL;
    if (!gate.was_rolling) {
        gate.object = text_copy(key);
        /* Pods that are down for a rollout under way will come back, and are no excuse. */
        gate.unavailable =
            workload_is_rolling(kind, workload) ? 0 : workload_unavailable_pods(kind, workload);
    }
    gate.generation = doc_int_at(workload, "metadata", "generation");
    gate.since = time(NULL);
    out->after = gate_record_print(&gate);
    return state_commit(&context->state, GATE_KEY, out->before, out->after, err) == KUBE_OK;
}

void gate_step_back(struct controller_context *context, const struct gate_entry *entry)
{
    struct error ignored;

    if (entry->after != NULL &&
        state_commit(&context->state, GATE_KEY, entry->after, entry->before, &ignored) != KUBE_OK) {
        state_put(&context->state, GATE_KEY, entry->after, entry->before);
    }
}

static bool has_ended(const struct gate_record *gate, const json_object *workload)
{
    bool finished = workload_has_finished(kind_of(workload), workload, gate->unavailable) ||
                    object_is_terminating(workload);

    if (doc_int_at(workload, "metadata", "generation") != gate->generation) {
        return finished;
    }
    return time(NULL) - gate->since > WRITE_LANDING_S && (finished || !gate->was_rolling);
}

/* The rules that put back at admission what a rollback would take out. */
static char *keeping_rules_new(const struct config *config)
{
    struct text names = {0};

    for (const struct rule *const *rule = config->rules; *rule != NULL; rule++) {
        bool mutates = false;

        for (const struct rule_check *check = (*rule)->checks; check->run != NULL; check++) {
            mutates |= (check->stages & STAGE_MUTATE) != 0;
        }
        if (mutates) {
            text_printf(&names, "%s%s", names.size > 0 ? "," : "", (*rule)->name);
        }
    }
    return text_steal(&names);
}

static void raise_alarm(struct controller_context *context, const struct gate_record *gate,
                        const json_object *workload)
{
    AUTO_FREE char *occasion = text_format("%" PRId64, (int64_t)gate->since);
    AUTO_FREE char *rules = keeping_rules_new(context->config);
    AUTO_FREE char *message = text_format(
        "The rollout that a repair started at %s has not finished, and %" PRId64
        " of its pods are unavailable. No other workload is repaired until it finishes or is "
        "deleted. To roll it back, first annotate it with " IGNORE_ANNOTATION
        "=%s and correct its owner.",
        clock_format(gate->since).text, workload_unavailable_pods(kind_of(workload), workload),
        rules);

    if (events_send(context->client, workload,
                    &(struct event){"RolloutStuck", true, message, occasion})) {
        context->stuck_alarm = (struct backoff){.until_ms = NEVER};
    } else {
        backoff_fail(&context->stuck_alarm, clock_now_ms(), STUCK_POLL_MS);
    }
    context->metrics.rollout_stuck = true;
}

static enum kube_status read_workload(const struct controller_context *context,
                                      const struct gate_record *gate, json_object **out)
{
    AUTO_FREE char *key = text_copy(gate->object);
    struct lookup_key parts = lookup_key_split(key);
    struct kube_ref ref = {parts.group, "v1", parts.kind, parts.namespace, parts.name};
    const struct kind *kind = kind_find(parts.group, parts.kind);
    struct error ignored;

    if (kind == NULL || !kind_is(kind, KIND_WORKLOAD) || text_is_empty(parts.name)) {
        return KUBE_NOT_FOUND;
    }
    return kube_get(context->client, &ref, fields_for_lookup, clock_now_ms() + REQUEST_TIMEOUT_MS,
                    out, &ignored);
}

int64_t gate_check(struct controller_context *context)
{
    AUTO_FREE char *text = text_copy(state_get(&context->state, GATE_KEY));
    AUTO_GATE_RECORD struct gate_record gate = gate_record_parse(text);
    AUTO_JSON json_object *workload = NULL;
    enum kube_status status = read_workload(context, &gate, &workload);
    bool ended = status == KUBE_NOT_FOUND || (status == KUBE_OK && has_ended(&gate, workload));
    struct error ignored;

    if (text == NULL ||
        (ended && state_commit(&context->state, GATE_KEY, text, NULL, &ignored) == KUBE_OK)) {
        context->metrics.rollout_stuck = false;
        context->stuck_alarm = (struct backoff){0};
        return NEVER;
    }
    bool late = (time(NULL) - gate.since) * 1000 > context->config->rollout_timeout_ms;
    if (late && !ended && status == KUBE_OK && clock_now_ms() >= context->stuck_alarm.until_ms) {
        raise_alarm(context, &gate, workload);
    }
    return clock_now_ms() + (late ? STUCK_POLL_MS : POLL_MS);
}
