#include "controller/repair/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "controller/events.h"
#include "model/workload.h"
#include "state/rollouts.h"

enum {
    POLL_MS = 500,
    STUCK_POLL_MS = 3000,
};

bool gate_admits(struct inspection *inspection)
{
    struct controller_context *context = inspection->context;
    AUTO_FREE char *obstacle =
        rollouts_obstacle_new(context->config, &context->state, inspection->key);

    /* Its own rollout is to be followed, or the one that it waits for. */
    context->gate_ms = clock_earlier(context->gate_ms, clock_now_ms() + POLL_MS);
    if (obstacle != NULL && !table_has(&context->gate_waiters, inspection->key)) {
        AUTO_FREE char *message = text_format("Its repair waits for %s.", obstacle);

        events_report_act(inspection,
                          &(struct event){"RepairWaiting", false, message, .occasion = message});
    }
    return obstacle == NULL;
}

char *gate_next_waiter(struct controller_context *context)
{
    AUTO(table_done) struct table refused = {0};

    TABLE_EACH (waiter, context->gate_has_moved ? &context->gate_waiters : &(struct table){0}) {
        AUTO_FREE char *text = text_copy(waiter.key);
        const char *namespace = text_or(key_split(text).namespace, "");

        if (!table_has(&refused, namespace) &&
            rollouts_find_place(context->config, &context->state, waiter.key) != NO_PLACE) {
            return text_copy(waiter.key);
        }
        table_put(&refused, namespace, NULL);
        /* Each namespace that has a rollout refuses one, and only the limit refuses more. */
        if (table_count(&refused) > HIGHEST_MOST_ROLLOUTS) {
            break;
        }
    }
    context->gate_has_moved = false;
    return NULL;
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

    out->place = rollouts_find_place(context->config, &context->state, key);
    if (out->place == NO_PLACE) {
        return error_set(err, "another workload is rolling");
    }
    struct place_key place = rollouts_place_key(out->place);
    out->before = text_copy(state_get(&context->state, place.text));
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
    return state_commit(&context->state, place.text, out->before, out->after, err) == KUBE_OK;
}

void gate_step_back(struct controller_context *context, const struct gate_entry *entry)
{
    struct place_key place = rollouts_place_key(entry->place);
    struct error ignored;

    context->gate_has_moved = true;
    if (entry->after != NULL && state_commit(&context->state, place.text, entry->after,
                                             entry->before, &ignored) != KUBE_OK) {
        state_put(&context->state, place.text, entry->after, entry->before);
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
                        const json_object *workload, struct backoff *alarm)
{
    AUTO_FREE char *occasion = text_format("%" PRId64, (int64_t)gate->since);
    AUTO_FREE char *rules = keeping_rules_new(context->config);
    AUTO_FREE char *message =
        text_format("The rollout that a repair started at %s has not finished, and %" PRId64
                    " of its pods are unavailable. No other workload of its namespace is repaired "
                    "until it finishes or is "
                    "deleted. To roll it back, first annotate it with " IGNORE_ANNOTATION
                    "=%s and correct its owner.",
                    clock_format(gate->since).text,
                    workload_unavailable_pods(kind_of(workload), workload), rules);

    if (events_send(context->client, workload,
                    &(struct event){"RolloutStuck", true, message, .occasion = occasion})) {
        *alarm = (struct backoff){.until_ms = NEVER};
    } else {
        backoff_fail(alarm, clock_now_ms(), STUCK_POLL_MS);
    }
}

static enum kube_status read_workload(const struct controller_context *context,
                                      const struct gate_record *gate, json_object **out)
{
    AUTO_FREE char *key = text_copy(gate->object);
    struct object_key parts = key_split(key);
    const struct kind *kind = kind_find(parts.group, parts.kind);
    struct error ignored;

    if (kind == NULL || !kind_is(kind, KIND_WORKLOAD) || text_is_empty(parts.name)) {
        return KUBE_NOT_FOUND;
    }
    return kube_get(context->client, &parts, fields_for_lookup, kube_deadline_ms(), out, &ignored);
}

static int64_t check_place(struct controller_context *context, size_t place, bool *is_stuck)
{
    struct place_key key = rollouts_place_key(place);
    struct backoff *alarm = &context->stuck_alarms[place];
    AUTO_FREE char *text = text_copy(state_get(&context->state, key.text));
    AUTO_GATE_RECORD struct gate_record gate = gate_record_parse(text);
    AUTO_JSON json_object *workload = NULL;
    enum kube_status status = read_workload(context, &gate, &workload);
    bool ended = status == KUBE_NOT_FOUND || (status == KUBE_OK && has_ended(&gate, workload));
    struct error ignored;

    if (text == NULL ||
        (ended && state_commit(&context->state, key.text, text, NULL, &ignored) == KUBE_OK)) {
        *alarm = (struct backoff){0};
        return NEVER;
    }
    bool late = (time(NULL) - gate.since) * 1000 > context->config->rollout_timeout_ms;
    if (late && !ended && status == KUBE_OK && clock_now_ms() >= alarm->until_ms) {
        raise_alarm(context, &gate, workload, alarm);
    }
    *is_stuck |= late && !ended;
    return clock_now_ms() + (late ? STUCK_POLL_MS : POLL_MS);
}

int64_t gate_check(struct controller_context *context)
{
    int64_t again_ms = NEVER;
    bool is_stuck = false;

    for (size_t place = 0; place < HIGHEST_MOST_ROLLOUTS; place++) {
        again_ms = clock_earlier(again_ms, check_place(context, place, &is_stuck));
    }
    context->metrics.rollout_stuck = is_stuck;
    context->gate_has_moved = true;
    return again_ms;
}
