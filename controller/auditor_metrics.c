#include "controller/auditor_metrics.h"

#include "base/metrics.h"

void auditor_metrics_count(const struct table *tracked, struct auditor_counts *counts)
{
    size_t violations[RULE_COUNT] = {0};
    size_t unknowns[RULE_COUNT] = {0};
    size_t given_up = 0;
    size_t queued = 0;

    TABLE_EACH (row, tracked) {
        const struct tracked *object = row.value;

        for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
            const struct standing *standing = &object->rules[rule];

            violations[rule] += standing->ripe || standing->reported ? standing->violations : 0;
            unknowns[rule] += standing->unknowns;
        }
        given_up += object->given_up;
        queued += object->queued;
    }
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        counts->violations[rule] = violations[rule];
        counts->unknowns[rule] = unknowns[rule];
    }
    counts->given_up = given_up;
    counts->queued = queued;
}

void auditor_metrics_write(const struct auditor_counts *counts, struct cache_health watches,
                           struct text *out)
{
    static const char *const results[REPAIR_RESULT_COUNT] = {"nudged", "written", "failed"};
    static const char findings[] = "holdfast_findings";
    static const char failing[] = "holdfast_watches_failing";
    static const char repairs[] = "holdfast_repairs_total";

    metrics_describe(out, findings, "gauge",
                     "Open findings; violations count once past the grace period.");
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        metrics_sample(out, findings, LABELS("rule", config_rule_name(rule), "result", "violation"),
                       (double)counts->violations[rule]);
        metrics_sample(out, findings, LABELS("rule", config_rule_name(rule), "result", "unknown"),
                       (double)counts->unknowns[rule]);
    }
    metrics_describe(out, repairs, "counter", "Steps that repair took.");
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (size_t i = 0; i < REPAIR_RESULT_COUNT; i++) {
            metrics_sample(out, repairs,
                           LABELS("rule", config_rule_name(rule), "result", results[i]),
                           (double)counts->repairs[rule][i]);
        }
    }
    metrics_single(out, "holdfast_repairs_given_up", "gauge",
                   "Objects that drifted again after three repairs.", (double)counts->given_up);
    metrics_single(out, "holdfast_repairs_queued", "gauge",
                   "Workloads that wait for another's rollout.", (double)counts->queued);
    metrics_single(out, "holdfast_rollout_stuck", "gauge", "1 while a repair's rollout is overdue.",
                   counts->rollout_stuck);
    metrics_describe(out, failing, "gauge", "Kinds that cannot be listed or watched.");
    metrics_sample(out, failing, LABELS("reason", "forbidden"), (double)watches.forbidden);
    metrics_sample(out, failing, LABELS("reason", "error"), (double)watches.failing);
    metrics_single(out, "holdfast_state_failing", "gauge",
                   "1 while the state cannot be read or written.", counts->state_failing);
}
