#include "controller/inspection.h"

#include <stdlib.h>

#include "audit/plan.h"
#include "base/clock.h"
#include "base/digest.h"
#include "controller/dependencies.h"
#include "controller/events.h"
#include "controller/policy_report.h"
#include "controller/repair/repair.h"
#include "policy/rules/rbac/baseline.h"
#include "policy/rules/rollout/config_digests.h"

enum {
    LIVE_RETRY_MS = 15000,
    DELETED_RECHECK_MS = 30000,
};

uint64_t inspection_digest(const struct findings *findings, enum rule_id rule)
{
    AUTO_TEXT struct text all = {0};

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->rule == rule && finding->result == FINDING_VIOLATION) {
            text_printf(&all, "%s %s", finding->path, doc_print(finding->found));
            text_printf(&all, " %s\n", doc_print(finding->wanted));
        }
    }
    /* 52 bits, which any JSON reader holds exactly. */
    return all.size > 0 ? digest_number(all.data) >> 12 | 1 : 0;
}

static void update_standing(struct inspection *inspection, enum rule_id rule)
{
    struct standing *standing = &inspection->tracked->rules[rule];
    uint64_t digest = inspection_digest(&inspection->findings, rule);
    int64_t grace_ms = inspection->context->config->rules[rule].grace_ms;

    if (digest != standing->digest) {
        *standing = (struct standing){.digest = digest, .since_ms = inspection->now_ms};
        inspection->tracked->repair_after_ms = 0;
    }
    standing->violations = 0;
    standing->unknowns = 0;
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = &inspection->findings.items[i];

        standing->violations += finding->rule == rule && finding->result == FINDING_VIOLATION;
        standing->unknowns += finding->rule == rule && finding->result == FINDING_UNKNOWN;
    }
    standing->ripe = digest != 0 && inspection->now_ms - standing->since_ms >= grace_ms;
    standing->reported =
        digest != 0 && doc_at(inspection->record, "reported", config_rule_name(rule)) != NULL;
    if (digest != 0 && !standing->ripe) {
        inspection_again_at(inspection, standing->since_ms + grace_ms);
    }
}

static bool has_violation(const struct tracked *tracked)
{
    bool found = false;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        found |= tracked->rules[rule].digest != 0;
    }
    return found;
}

static bool is_quiet(const struct tracked *tracked)
{
    bool unknown = false;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        unknown |= tracked->rules[rule].unknowns > 0;
    }
    return !unknown && !has_violation(tracked);
}

bool tracked_is_needed(const struct tracked *tracked)
{
    return tracked->dependencies != NULL || tracked->due_ms != NEVER || !is_quiet(tracked);
}

/* A new object of the same name starts afresh, but for what counts a fight over that name. */
static void match_record(json_object *record, const json_object *object)
{
    if (!text_equal(doc_string_at(record, "uid"), doc_string_at(object, "metadata", "uid"))) {
        json_object_object_del(record, "baseline");
        json_object_object_del(record, "inputs");
    }
    json_object_object_del(record, "deleted");
}

static void judge_present(struct inspection *inspection)
{
    struct subject *subject = &inspection->subject;

    match_record(inspection->record, subject->object);
    subject->break_glass_is_spent = plan_break_glass_is_spent(subject->object, inspection->record);
    if (!subject->break_glass_is_spent) {
        json_object_object_del(inspection->record, "spentBreakGlass");
    }
    if (subject->kind->family == FAMILY_RBAC &&
        subject->config->rules[RULE_RBAC].mode != MODE_IGNORE) {
        subject->baseline = baseline_update(subject->config, subject->object, inspection->record);
    }
    if (subject->kind->family != FAMILY_RBAC) {
        inspection->inputs =
            input_digests_compare(subject, inspection->context->secret_key, inspection->record);
        subject->inputs = inspection->inputs;
    }
    rules_evaluate(subject, STAGE_AUDIT, &inspection->findings);
    if (inspection->findings.recheck_at != 0) {
        inspection_again_at(inspection,
                            inspection->now_ms +
                                (inspection->findings.recheck_at - subject->now) * 1000);
    }
}

static void judge_deleted(struct inspection *inspection)
{
    if (doc_at(inspection->record, "baseline") == NULL) {
        return;
    }
    if (doc_at(inspection->record, "deleted") == NULL) {
        doc_set_int(inspection->record, "deleted", time(NULL));
    }
    if (baseline_outlives_deletion(inspection->record, time(NULL))) {
        baseline_check_deleted(&inspection->subject, &inspection->findings);
    }
    if (inspection->findings.count > 0) {
        inspection_again_at(inspection, inspection->now_ms + DELETED_RECHECK_MS);
    }
}

static void store_record(struct inspection *inspection)
{
    json_object *record = inspection->record;
    struct tracked *tracked = inspection->tracked;

    json_object_object_del(record, "uid");
    if (!doc_is_empty(record)) {
        doc_set(record, "uid", doc_share(doc_at(inspection->subject.object, "metadata", "uid")));
    }
    tracked->given_up = doc_at(record, "gaveUp") != NULL;
    bool over = inspection->deleted && is_quiet(tracked) && tracked->due_ms == NEVER;
    state_put(&inspection->context->state, inspection->key, over ? NULL : record);
}

static void inspect(struct inspection *inspection)
{
    struct dependencies dependencies = {.context = inspection->context};
    struct tracked *tracked = inspection->tracked;
    struct lookup lookup = {dependencies_get, &dependencies};

    inspection->subject.lookup = &lookup;
    (inspection->deleted ? judge_deleted : judge_present)(inspection);
    inspection->subject.lookup = NULL;
    bool drifted = has_violation(tracked) || !doc_is_empty(doc_at(inspection->record, "reported"));
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        update_standing(inspection, rule);
    }
    /* The edit that someone broke glass for is gone, and its mark should not hold later repairs. */
    if (drifted && is_quiet(tracked)) {
        doc_set_string(inspection->record, "spentBreakGlass",
                       object_annotation(inspection->subject.object, BREAK_GLASS_ANNOTATION));
    }
    free(tracked->dependencies);
    tracked->dependencies =
        dependencies.keys.size > 0 && !(inspection->deleted && is_quiet(tracked))
            ? text_steal(&dependencies.keys)
            : NULL;
    text_done(&dependencies.keys);
    if (dependencies.retry) {
        inspection_again_at(inspection, inspection->now_ms + LIVE_RETRY_MS);
    }
    /* A deleted workload takes its findings with it, and has no page for an Event. */
    if (!inspection->deleted || doc_at(inspection->record, "baseline") != NULL) {
        events_announce(inspection);
    }
    policy_report_publish(inspection);
    repair_consider(inspection);
    store_record(inspection);
}

void inspection_run(struct auditor_context *context, const char *key, struct tracked *tracked)
{
    AUTO_FREE char *parts = text_copy(key);
    AUTO_JSON json_object *object = NULL;
    struct inspection inspection = {.context = context,
                                    .key = key,
                                    .parts = inventory_key_split(parts),
                                    .tracked = tracked,
                                    .now_ms = clock_now_ms()};
    const struct kind *kind = kind_find(inspection.parts.group, inspection.parts.kind);
    struct error why;
    enum lookup_status status = cache_get(context->cache, &inspection.parts, &object, &why);

    tracked->due_ms = status == LOOKUP_UNKNOWN ? inspection.now_ms + LIVE_RETRY_MS : NEVER;
    /* A released object was in order, and has not changed since. */
    if (status == LOOKUP_UNKNOWN || (status == LOOKUP_FOUND && object == NULL)) {
        tracked->queued = false;
        return;
    }
    AUTO_JSON json_object *record = state_get(&context->state, key);
    if (status == LOOKUP_ABSENT) {
        object = baseline_object_new(kind, &inspection.parts, doc_at(record, "baseline"));
        doc_set(doc_at(object, "metadata"), "uid", doc_share(doc_at(record, "uid")));
    }
    inspection.deleted = status == LOOKUP_ABSENT;
    inspection.record = record;
    inspection.subject = (struct subject){.config = context->config,
                                          .kind = kind,
                                          .namespace = inspection.parts.namespace,
                                          .object = object,
                                          .now = time(NULL)};
    inspect(&inspection);
    findings_done(&inspection.findings);
    json_object_put(inspection.inputs);
    if (kind->family == FAMILY_RBAC && !tracked_is_needed(tracked)) {
        cache_release(context->cache, &inspection.parts);
    }
}
