#include "controller/metrics.h"

#include "base/metrics.h"

/* A difference that is negative wraps around, and so subtracts. */
void controller_metrics_replace(struct controller_metrics *metrics, const char *namespace,
                                const struct object_counts *before, const struct object_counts *now)
{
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

void controller_metrics_write(struct controller_metrics *metrics, const struct config *config,
                              struct cache_health watches, struct text *out)
{
    static const char *const results[REPAIR_RESULT_COUNT] = {"nudged", "written", "failed"};
    static const char failing[] = "holdfast_watches_failing";
    static const char repairs[] = "holdfast_repairs_total";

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
