#include "controller/repair/repair.h"

#include "audit/plan.h"
#include "base/clock.h"
#include "controller/events.h"
#include "controller/repair/gate.h"
#include "controller/repair/nudge.h"
#include "controller/repair/write.h"

enum {
    MOST_PER_HOUR = 3,
    HOUR_S = 3600,
    CONFLICT_RETRY_MS = 200,
    FIRST_RETRY_MS = 2000,
    MOST_DOUBLINGS = 8,
    RECHECK_MS = 60000, /* for a fix that proved needless, or not allowed, when read live */
};

/* The times in the record's list that are less than an hour ago. */
static json_object *recent_new(const json_object *record, const char *list)
{
    json_object *recent = doc_array_new();

    DOC_EACH_ITEM (item, doc_at(record, list)) {
        if (time(NULL) - doc_int(item.value) < HOUR_S) {
            doc_append(recent, doc_share(item.value));
        }
    }
    return recent;
}

static bool is_spent(const json_object *record, const char *list)
{
    AUTO_JSON json_object *recent = recent_new(record, list);

    return doc_count(recent) >= MOST_PER_HOUR;
}

/* Stored before the write, so that a controller which dies in between errs on the side of fewer. */
static bool count_attempt(struct inspection *inspection, const char *list, struct error *err)
{
    struct state *state = &inspection->context->state;
    AUTO_JSON json_object *before = doc_share(doc_at(inspection->record, list));
    json_object *recent = recent_new(inspection->record, list);

    doc_append(recent, memory_check(json_object_new_int64(time(NULL))));
    doc_set(inspection->record, list, recent);
    if (state_commit(state, inspection->key, inspection->record, err)) {
        return true;
    }
    AUTO_JSON json_object *stored = state_get(state, inspection->key);
    doc_set(inspection->record, list,
            doc_share(doc_count(doc_at(stored, list)) > 0 ? doc_at(stored, list) : before));
    return false;
}

static void uncount_attempt(json_object *record, const char *list)
{
    json_object_array_del_idx(doc_at(record, list), doc_count(doc_at(record, list)) - 1, 1);
}

static void retry_in(struct inspection *inspection, int64_t pause_ms)
{
    inspection->tracked->repair_after_ms = clock_now_ms() + pause_ms;
    inspection_again_at(inspection, inspection->tracked->repair_after_ms);
}

static void count(struct inspection *inspection, unsigned rules, enum repair_result result)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        inspection->context->counts.repairs[rule][result] += (rules & 1U << rule) != 0;
    }
}

static void back_off(struct inspection *inspection, unsigned rules, enum kube_status status,
                     const struct error *err)
{
    struct tracked *tracked = inspection->tracked;
    bool restoring = status == KUBE_FORBIDDEN && inspection->subject.kind->family == FAMILY_RBAC;
    unsigned doublings = tracked->failures < MOST_DOUBLINGS ? tracked->failures : MOST_DOUBLINGS;

    retry_in(inspection, (int64_t)(status == KUBE_CONFLICT ? CONFLICT_RETRY_MS : FIRST_RETRY_MS)
                             << doublings);
    tracked->failures++;
    if (status != KUBE_CONFLICT) {
        AUTO_FREE char *message = text_format(
            "The repair failed, and will be tried again%s: %s",
            restoring ? " (the chart value repair.restoreNames grants the right to restore)" : "",
            err->message);

        count(inspection, rules, REPAIR_FAILED);
        events_send(inspection->context->client, inspection->subject.object,
                    &(struct event){"RepairFailed", true, message, message});
    }
}

/* Whether the operator has had its turn. */
static bool nudge_first(struct inspection *inspection, enum rule_id rule)
{
    struct standing *standing = &inspection->tracked->rules[rule];
    int64_t grace_ms = inspection->context->config->rules[rule].grace_ms;
    struct error err;

    if (standing->nudged_ms == 0) {
        AUTO_JSON json_object *workload =
            is_spent(inspection->record, "nudges") ? NULL : nudge_find_workload(inspection);
        enum kube_status status = workload == NULL ? KUBE_NOT_FOUND
                                  : count_attempt(inspection, "nudges", &err)
                                      ? nudge_send(inspection->context->client, workload, &err)
                                      : KUBE_CONFLICT;

        if (status == KUBE_CONFLICT || status == KUBE_FAILED) {
            back_off(inspection, 1U << rule, status, &err);
            return false;
        }
        standing->nudged_ms = status == KUBE_OK ? clock_now_ms() : INT64_MIN;
        if (status == KUBE_OK) {
            AUTO_FREE char *title = object_title(doc_string_at(workload, "kind"),
                                                 object_namespace(workload), object_name(workload));
            AUTO_FREE char *message =
                text_format("[%s] Touched %s, so that its operator looks again.",
                            config_rule_name(rule), title);

            count(inspection, 1U << rule, REPAIR_NUDGED);
            events_tell(inspection, "OperatorNudged", false, message);
        }
    }
    if (inspection->now_ms < standing->nudged_ms + grace_ms) {
        inspection_again_at(inspection, standing->nudged_ms + grace_ms);
        return false;
    }
    return true;
}

/* The rules whose findings are ready to be written away, a bit each. */
static unsigned find_due(struct inspection *inspection)
{
    unsigned nudging = 0;
    unsigned writing = 0;

    for (size_t i = 0; i < inspection->findings.count; i++) {
        const struct finding *finding = &inspection->findings.items[i];
        struct plan plan = plan_for(&inspection->subject, finding);

        if (inspection->context->config->rules[finding->rule].repair &&
            inspection->tracked->rules[finding->rule].ripe) {
            nudging |= plan.nudges ? 1U << finding->rule : 0;
            writing |= plan.writes ? 1U << finding->rule : 0;
        }
    }
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if ((nudging & 1U << rule) != 0 && !nudge_first(inspection, rule)) {
            writing &= ~(1U << rule);
        }
    }
    return writing;
}

static void celebrate(struct inspection *inspection, unsigned rules)
{
    count(inspection, rules, REPAIR_WRITTEN);
    inspection->tracked->failures = 0;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if ((rules & 1U << rule) != 0) {
            AUTO_FREE char *found = events_describe(&inspection->findings, rule, false);
            AUTO_FREE char *message = text_format("Repaired: %s", found);

            /* The attempts were stored before the write, so a restart cannot reuse this name. */
            AUTO_FREE char *occasion =
                text_format("%s %s", doc_print(doc_at(inspection->record, "repairs")), message);

            events_send(inspection->context->client, inspection->subject.object,
                        &(struct event){"Repaired", false, message, occasion});
            json_object_object_del(doc_ensure_object(inspection->record, "reported"),
                                   config_rule_name(rule));
            /* If it comes back, or never went, the operator gets its grace period again. */
            inspection->tracked->rules[rule] = (struct standing){0};
            inspection_again_at(inspection, clock_now_ms() + FIRST_RETRY_MS);
        }
    }
}

static void write_away(struct inspection *inspection, unsigned rules, bool rolls)
{
    AUTO(repair_write_done) struct repair_write write = {0};
    struct error err;
    enum kube_status status = repair_write_prepare(inspection, rules, &write, &err);

    if (status == KUBE_OK && write.patch == NULL) {
        retry_in(inspection, RECHECK_MS);
        return;
    }
    if (status == KUBE_OK && rolls &&
        !rollout_gate_enter(inspection->context, inspection->key, write.live, &err)) {
        status = KUBE_CONFLICT;
    }
    if (status == KUBE_OK && !count_attempt(inspection, "repairs", &err)) {
        status = KUBE_CONFLICT;
    } else if (status == KUBE_OK) {
        status = repair_write_send(inspection, &write, &err);
        if (status != KUBE_OK && status != KUBE_FAILED) {
            uncount_attempt(inspection->record, "repairs");
        }
    }
    if (status == KUBE_OK) {
        celebrate(inspection, write.rules);
    } else {
        back_off(inspection, rules, status, &err);
    }
}

/* Of the findings that are about to be repaired. */
static int64_t digest_of_rules(const struct tracked *tracked, unsigned rules)
{
    uint64_t digest = 0;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        digest ^= (rules & 1U << rule) != 0 ? tracked->rules[rule].digest : 0;
    }
    return (int64_t)digest;
}

/* Drift that came back unchanged is a fight, and stays given up while it stands, or the fight would
 * resume every hour. New drift only waits for the hour to pass. */
static void give_up(struct inspection *inspection, unsigned rules)
{
    bool undone =
        doc_int_at(inspection->record, "repaired") == digest_of_rules(inspection->tracked, rules);
    const char *message =
        undone ? "The last of three repairs within an hour was undone, so Holdfast has stopped. "
                 "Its operator wants something else: correct the profile, or exempt the object "
                 "with " IGNORE_ANNOTATION "."
               : "It has had three repairs within an hour, so the next one waits until the first "
                 "is an hour old.";

    if (events_tell(inspection, "RepairGaveUp", true, message)) {
        json_object *stop = doc_ensure_object(inspection->record, "gaveUp");

        doc_set_bool(stop, "undone", undone);
        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
            if ((rules & 1U << rule) != 0) {
                doc_set_bool(doc_ensure_object(stop, "rules"), config_rule_name(rule), true);
            }
        }
    }
}

static bool stays_given_up(struct inspection *inspection)
{
    const json_object *stop = doc_at(inspection->record, "gaveUp");
    bool stands = false;

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct standing *standing = &inspection->tracked->rules[rule];

        stands |= doc_true_at(stop, "rules", config_rule_name(rule)) &&
                  (standing->digest != 0 || standing->unknowns > 0);
    }
    if (!stands || (!doc_true_at(stop, "undone") && !is_spent(inspection->record, "repairs"))) {
        json_object_object_del(inspection->record, "gaveUp");
        return false;
    }
    inspection_again_at(inspection,
                        doc_true_at(stop, "undone") ? NEVER : inspection->now_ms + RECHECK_MS);
    return true;
}

void repair_consider(struct inspection *inspection)
{
    struct tracked *tracked = inspection->tracked;
    bool rolls = inspection->subject.kind->family != FAMILY_RBAC;

    tracked->queued = false;
    if (stays_given_up(inspection)) {
        return;
    }
    if (inspection->now_ms < tracked->repair_after_ms) {
        inspection_again_at(inspection, tracked->repair_after_ms);
        return;
    }
    unsigned rules = find_due(inspection);
    if (rules != 0 && is_spent(inspection->record, "repairs")) {
        give_up(inspection, rules);
        inspection_again_at(inspection, inspection->now_ms + RECHECK_MS);
    } else if (rules != 0) {
        tracked->queued = rolls && !rollout_gate_admits(inspection->context, inspection->key);
        if (!tracked->queued) {
            doc_set_int(inspection->record, "repaired", digest_of_rules(tracked, rules));
            write_away(inspection, rules, rolls);
        }
    }
}
