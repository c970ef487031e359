#include "controller/inspect.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "controller/events.h"
#include "controller/policy_report.h"
#include "controller/repair/repair.h"
#include "controller/weighing.h"
#include "policy/links/learned.h"
#include "state/links.h"

enum {
    LIVE_RETRY_MS = 15000,
    DELETED_RECHECK_MS = 30000,
};

void object_status_free(void *status)
{
    json_object_put(((struct object_status *)status)->unsent_events);
    free(status);
}

static void inspection_done(struct inspection *inspection)
{
    free(inspection->forbidden_kind);
    reading_done(&inspection->reading);
    repair_decision_done(&inspection->decision);
    judgement_done(&inspection->judgement);
    record_done(&inspection->record);
}

/* No violation, and nothing unknown. */
static bool is_in_order(const struct inspection *inspection)
{
    const struct findings *findings = &inspection->judgement.findings;

    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].result != FINDING_ADVICE) {
            return false;
        }
    }
    return true;
}

/* A change of status is no change of a term, and the end of a rollout is only that. */
static void read_children_in_motion(const struct family *family, struct table *keys)
{
    for (size_t i = 0; i < family->count; i++) {
        if (child_is_in_motion(&family->children[i])) {
            AUTO_FREE char *key = key_print_of(family->children[i].object);

            table_put(keys, key, NULL);
        }
    }
}

/* Returns whether the verdict hangs on other objects. */
static bool judge(struct inspection *inspection, const json_object *object)
{
    struct controller_context *context = inspection->context;
    struct judgement *judgement = &inspection->judgement;
    struct reading *reading = &inspection->reading;
    AUTO_JSON json_object *links = doc_copy(doc_at(inspection->record.memory, LINKS_KEY));
    bool is_known = text_equal(inspection->record.uid, doc_string_at(object, "metadata", "uid"));

    judgement->subject = reading_subject(reading);
    judgement->subject.watched_since = context->watched_since;
    judgement_make(judgement, &inspection->parts, object, &inspection->record, true);
    inspection->is_early = reading->is_early;
    /* They may be with a likely owner that has yet to be listed. */
    if (reading->awaits_scout && is_known && links != NULL) {
        doc_set(inspection->record.memory, LINKS_KEY, STEAL(links));
    }
    read_children_in_motion(&judgement->family, &reading->keys);
    /* Nor is its operator's word that it has caught up. */
    if (reading->is_of_owner && judgement->findings.count > 0) {
        table_put(&reading->keys, inspection->key, NULL);
    }
    if (judgement->family.history != NULL) {
        AUTO_FREE char *kind = key_print_kind(&inspection->parts);

        table_put(&reading->keys, kind, NULL);
    }
    for (size_t rule = 0; rule < MOST_RULES && inspection->forbidden_kind == NULL; rule++) {
        if (findings_count(&judgement->findings, rule, FINDING_UNKNOWN) > 0) {
            inspection->forbidden_kind = STEAL(reading->forbidden_kind);
        }
    }
    /* One owner that is in order teaches them for all of its kind. */
    stored_links_add(&context->state, &judgement->subject, &context->changes);
    judgement->subject.lookup = NULL;
    lookup_done(&reading->lookup);
    /* The words of a finding may count nodes, so any change of those then matters. */
    if ((judgement->findings.count > 0 && reading->has_selected_nodes) ||
        weighing_reads_nodes(inspection)) {
        table_put(&reading->keys, STORE_NODES_KEY, NULL);
    }
    if (judgement->deleted && is_in_order(inspection)) {
        table_done(&reading->keys);
    } else if (judgement->deleted) {
        inspection_again_at(inspection, inspection->now_ms + DELETED_RECHECK_MS);
    }
    if (reading->failed) {
        inspection_again_at(inspection, inspection->now_ms + LIVE_RETRY_MS);
    }
    if (judgement->findings.recheck_at != 0) {
        inspection_again_at(inspection,
                            inspection->now_ms +
                                (judgement->findings.recheck_at - judgement->subject.now) * 1000);
    }
    readers_set(&context->readers, inspection->key, &reading->keys);
    return table_count(&reading->keys) > 0;
}

/* Violations that change start their grace period again. */
static void time_drift(struct inspection *inspection, size_t rule)
{
    struct object_status *status = inspection->status;
    uint64_t digest = findings_digest(&inspection->judgement.findings, rule);

    inspection->seen_drift |= status->digests[rule] != 0 ? RULE_BIT(rule) : 0;
    if (digest != status->digests[rule]) {
        status->digests[rule] = digest;
        status->timers[rule] = (struct drift_timers){.found_ms = inspection->now_ms};
        status->repair_backoff.until_ms = 0;
    }
    if (digest == 0) {
        return;
    }
    int64_t due_ms = status->timers[rule].found_ms +
                     subject_settings(&inspection->judgement.subject, rule).grace_ms;
    if (!inspection_awaits(inspection, due_ms)) {
        inspection->past_grace |= RULE_BIT(rule);
    }
    if (inspection->now_ms >= due_ms || inspection->record.reported[rule] != 0) {
        inspection->open |= RULE_BIT(rule);
    }
}

/* Once the edit that someone broke glass for is gone, its annotation holds no later repair. */
static void note_spent_break_glass(struct inspection *inspection)
{
    const char *annotation =
        object_annotation(inspection->judgement.object, BREAK_GLASS_ANNOTATION);
    char **spent = &inspection->record.repair.spent_break_glass;
    bool drifted = inspection->seen_drift != 0;

    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        drifted |= inspection->record.reported[rule] != 0;
    }
    if (!text_equal(*spent, annotation)) {
        free(*spent);
        *spent = drifted && is_in_order(inspection) ? text_copy(annotation) : NULL;
    }
}

static void count(struct inspection *inspection)
{
    const struct findings *findings = &inspection->judgement.findings;
    struct counts *counts = &inspection->status->counts;

    *counts = (struct counts){.given_up = inspection->record.repair.given_up != 0,
                              .queued = counts->queued,
                              .unreadable_owners = inspection->forbidden_kind != NULL};
    ARRAY_EACH (finding, findings->items, findings->count) {
        counts->unknowns[finding->rule] += finding->result == FINDING_UNKNOWN;
        if (finding->result == FINDING_VIOLATION &&
            (inspection->open & RULE_BIT(finding->rule)) != 0) {
            counts->violations[finding->rule][finding->severity - SEVERITY_LOW]++;
        }
    }
}

static void store_record(struct inspection *inspection)
{
    struct controller_context *context = inspection->context;
    bool over =
        inspection->judgement.deleted && is_in_order(inspection) && inspection->again_ms == NEVER;
    bool stored =
        over ? state_put(&context->state, inspection->key, inspection->record.text, NULL)
             : record_put(context->config, &inspection->record, &context->state, inspection->key);

    /* Another controller changed the record meanwhile, so start again from theirs. */
    if (!stored) {
        inspection_again_at(inspection, inspection->now_ms);
    }
}

/* Returns whether there is any reason to look again before the object changes. */
static bool take_steps(struct inspection *inspection, const json_object *object)
{
    const struct controller_context *context = inspection->context;
    const struct judgement *judgement = &inspection->judgement;

    inspection->record = record_parse(context->config, state_get(&context->state, inspection->key));
    bool reads_others = judge(inspection, object);
    if (inspection->reading.is_of_owner && inspection->is_early) {
        inspection->is_put_off = true;
        return true;
    }
    for (size_t rule = 0; rule < context->config->rule_count; rule++) {
        time_drift(inspection, rule);
    }
    weighing_settle(inspection);
    note_spent_break_glass(inspection);
    inspection->decision = repair_decide(
        &(struct repair_case){&judgement->subject, &judgement->findings, &inspection->record.repair,
                              inspection->status->timers, inspection->now_ms});
    /* A deleted workload takes its findings with it, and has no page for an Event. */
    if (!judgement->forgotten) {
        events_announce(inspection);
    }
    policy_report_publish(inspection);
    if (!inspection->reading.is_of_owner) {
        repair_carry_out(inspection);
    }
    count(inspection);
    store_record(inspection);
    return reads_others || !is_in_order(inspection) || inspection->again_ms != NEVER;
}

/* Finds NULL for an object that was in order, was released, and has not changed since. */
static enum lookup_status read_object(struct inspection *inspection, json_object **out)
{
    struct controller_context *context = inspection->context;
    struct error ignored;
    struct stored stored;
    enum lookup_status status = reading_get_stored(context->cache, &inspection->parts, &stored);

    *out = stored.object;
    inspection->reading.subject_put_us = stored.is_known ? stored.put_us : clock_now_us();
    /* Its record has to be made again, and the store no longer has what that takes. */
    if (status == LOOKUP_FOUND && *out == NULL &&
        table_has(&context->lost_records, inspection->key)) {
        enum kube_status read =
            kube_get(context->client, &inspection->parts, NULL, kube_deadline_ms(), out, &ignored);

        status = read == KUBE_OK || read == KUBE_NOT_FOUND ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
    }
    if (status != LOOKUP_UNKNOWN) {
        table_remove(&context->lost_records, inspection->key);
    }
    return status;
}

static enum lookup_status read_owner(struct inspection *inspection, json_object **out)
{
    struct reading *reading = &inspection->reading;
    enum lookup_status status = reading_get_owner(reading, &inspection->parts, out);

    table_remove(&inspection->context->lost_records, inspection->key);
    if (status != LOOKUP_ABSENT && *out == NULL) {
        readers_set(&inspection->context->readers, inspection->key, &reading->keys);
        inspection->is_put_off = reading->is_early || status == LOOKUP_UNKNOWN;
    }
    return status;
}

void inspect(struct controller_context *context, const char *key)
{
    AUTO_FREE char *parts = text_copy(key);
    AUTO_JSON json_object *object = NULL;
    struct object_status *status = table_take(&context->statuses, key);

    status = status != NULL ? status : memory_new(sizeof *status);
    struct counts counts_before = status->counts;
    AUTO(inspection_done)
    struct inspection inspection = {.context = context,
                                    .key = key,
                                    .parts = key_split(parts),
                                    .status = status,
                                    .now_ms = clock_now_ms(),
                                    .again_ms = NEVER};
    const struct kind *kind = kind_find(inspection.parts.group, inspection.parts.kind);

    inspection.parts.version = kind != NULL ? kind->version : NULL;
    inspection.reading = (struct reading){context, .is_of_owner = kind == NULL};
    enum lookup_status found = (kind != NULL ? read_object : read_owner)(&inspection, &object);

    if (found == LOOKUP_UNKNOWN) {
        status->counts.queued = false;
        inspection.again_ms = inspection.now_ms + LIVE_RETRY_MS;
    } else if ((found == LOOKUP_ABSENT || object != NULL) && !take_steps(&inspection, object) &&
               !kind_is(inspection.judgement.subject.kind, KIND_WORKLOAD)) {
        /* Workloads stay, since they are searched for operators and for what to nudge. */
        store_release(context->cache->store, key, inspection.reading.subject_put_us);
    }
    controller_metrics_replace(&context->metrics, inspection.parts.namespace, &counts_before,
                               &status->counts);
    if (status->counts.queued) {
        table_put(&context->gate_waiters, key, NULL);
    } else {
        table_remove(&context->gate_waiters, key);
    }
    if (inspection.again_ms != NEVER || inspection.is_put_off || !is_in_order(&inspection)) {
        table_put(&context->statuses, key, status);
    } else {
        object_status_free(status);
    }
    queue_add(&context->queue, key, inspection.again_ms);
}
