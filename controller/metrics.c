#include "controller/metrics.h"

#include "base/metrics.h"

/* A difference that is negative wraps around, and so subtracts. */
void controller_metrics_replace(struct controller_metrics *metrics, const char *namespace,
                                const struct object_counts *before, const struct object_counts *now)
{
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        metrics->violations[rule] +=
            (size_t)now->findings.violations[rule] - before->findings.violations[rule];
        metrics->unknowns[rule] +=
            (size_t)now->findings.unknowns[rule] - before->findings.unknowns[rule];
        for (size_t i = 0; i < SEVERITY_COUNT; i++) {
            metrics->by_severity[rule][i] +=
                (size_t)now->by_severity[rule][i] - before->by_severity[rule][i];
        }
    }
    namespace_counts_replace(&metrics->by_namespace, namespace, &before->findings, &now->findings);
    metrics->unreadable_owners += (size_t)now->has_unreadable_owner - before->has_unreadable_owner;
    metrics->given_up += (size_t)now->given_up - before->given_up;
    metrics->queued += (size_t)now->queued - before->queued;
}

void controller_metrics_count_repair(struct controller_metrics *metrics, rule_set rules,
                                     enum repair_result result)
{
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        metrics->repairs[rule][result] += (rules & RULE_BIT(rule)) != 0;
    }
}

static void write_severities(const struct controller_metrics *metrics, const struct config *config,
                             struct text *out)
{
    static const char name[] = "holdfast_violations";

    metrics_describe(out, name, "gauge", "Violations that are past the grace period, by severity.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (enum severity severity = SEVERITY_LOW; severity <= SEVERITY_HIGH; severity++) {
            metrics_sample(
                out, name,
                LABELS("rule", config->rules[rule]->name, "severity", severity_name(severity)),
                (double)metrics->by_severity[rule][severity - SEVERITY_LOW]);
        }
    }
}

void controller_metrics_write(struct controller_metrics *metrics, const struct config *config,
                              struct cache_health watches, struct text *out)
{
    static const char *const results[REPAIR_RESULT_COUNT] = {"nudged", "written", "failed"};
    static const char findings[] = "holdfast_findings";
    static const char failing[] = "holdfast_watches_failing";
    static const char repairs[] = "holdfast_repairs_total";

    metrics_describe(out, findings, "gauge",
                     "Open findings; violations count once past the grace period.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        metrics_sample(out, findings,
                       LABELS("rule", config->rules[rule]->name, "result", "violation"),
                       (double)metrics->violations[rule]);
        metrics_sample(out, findings,
                       LABELS("rule", config->rules[rule]->name, "result", "unknown"),
                       (double)metrics->unknowns[rule]);
    }
    write_severities(metrics, config, out);
    namespace_counts_write(&metrics->by_namespace, config, out);
    metrics_describe(out, repairs, "counter", "Steps that repair took.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (size_t i = 0; i < REPAIR_RESULT_COUNT; i++) {
            metrics_sample(out, repairs,
                           LABELS("rule", config->rules[rule]->name, "result", results[i]),
                           (double)metrics->repairs[rule][i]);
        }
    }
    metrics_single(out, "holdfast_repairs_given_up", "gauge",
                   "Objects that drifted again after three repairs.", (double)metrics->given_up);
    metrics_single(out, "holdfast_repairs_queued", "gauge",
                   "Workloads that wait for another's rollout.", (double)metrics->queued);
    metrics_single(out, "holdfast_rollout_stuck", "gauge", "1 while a repair's rollout is overdue.",
                   metrics->rollout_stuck);
    metrics_describe(out, failing, "gauge", "Kinds that cannot be listed or watched.");
    metrics_sample(out, failing, LABELS("reason", "forbidden"), (double)watches.forbidden);
    metrics_sample(out, failing, LABELS("reason", "error"), (double)watches.failing);
    metrics_single(out, "holdfast_unreadable_owners", "gauge",
                   "Objects that have an owner of a kind that the controller may not read.",
                   (double)metrics->unreadable_owners);
    metrics_single(out, "holdfast_state_failing", "gauge",
                   "1 while the state cannot be read or written.", metrics->state_failing);
}
