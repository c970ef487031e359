#include "controller/metrics.h"

#include "base/metrics.h"

/* No namespace can have these names. */
#define CLUSTER_SCOPED "_cluster"
#define THE_REST "_other"

static const struct counts none;

struct tally {
    const char *namespace;
    struct counts counts;
    size_t findings;
};

static unsigned violations_of(const struct counts *counts, size_t rule)
{
    return counts->violations[rule][0] + counts->violations[rule][1] + counts->violations[rule][2];
}

/* A difference that is negative wraps around, and so subtracts. */
static void replace(struct tally *tally, const struct counts *before, const struct counts *now)
{
    struct counts *sum = &tally->counts;

    tally->findings = 0;
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        for (size_t i = 0; i < ARRAY_LEN(sum->violations[rule]); i++) {
            sum->violations[rule][i] += now->violations[rule][i] - before->violations[rule][i];
        }
        sum->unknowns[rule] += now->unknowns[rule] - before->unknowns[rule];
        tally->findings += (size_t)violations_of(sum, rule) + sum->unknowns[rule];
    }
    sum->unreadable_owners += now->unreadable_owners - before->unreadable_owners;
    sum->given_up += now->given_up - before->given_up;
    sum->queued += now->queued - before->queued;
}

void controller_metrics_replace(struct controller_metrics *metrics, const char *namespace,
                                const struct counts *before, const struct counts *now)
{
    const char *name = text_or(namespace, CLUSTER_SCOPED);

    if (memcmp(before, now, sizeof *now) == 0) {
        return;
    }
    AUTO_LOCK(&metrics->lock);
    struct tally *tally = table_get(&metrics->by_namespace, name);
    if (tally == NULL) {
        tally = memory_new(sizeof *tally);
        tally->namespace = table_put(&metrics->by_namespace, name, tally);
    }
    replace(tally, before, now);
    if (memcmp(&tally->counts, &none, sizeof none) == 0) {
        table_remove(&metrics->by_namespace, name);
    }
}

void controller_metrics_count_repair(struct controller_metrics *metrics, rule_set rules,
                                     enum repair_result result)
{
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        metrics->repairs[rule][result] += (rules & RULE_BIT(rule)) != 0;
    }
}

static int most_first(const void *a, const void *b)
{
    const struct tally *first = a;
    const struct tally *second = b;

    if (first->findings != second->findings) {
        return first->findings > second->findings ? -1 : 1;
    }
    return strcmp(first->namespace, second->namespace);
}

/* With no namespace, series that are 0 are written too. */
static void write_findings(struct metric metric, const struct tally *tally,
                           const struct config *config)
{
    static const char *const results[] = {"violation", "unknown"};

    for (size_t rule = 0; rule < config->rule_count; rule++) {
        unsigned counts[] = {violations_of(&tally->counts, rule), tally->counts.unknowns[rule]};

        for (size_t i = 0; i < ARRAY_LEN(results); i++) {
            /* Prometheus gives the label "namespace" to the controller's own. */
            const char *const *labels = LABELS("resource_namespace", tally->namespace, "rule",
                                               config->rules[rule]->name, "result", results[i]);

            if (tally->namespace == NULL || counts[i] > 0) {
                metrics_sample(metric, tally->namespace != NULL ? labels : labels + 2, counts[i]);
            }
        }
    }
}

/* Returns their sum. */
static struct tally write_namespaces(struct controller_metrics *metrics,
                                     const struct config *config, struct text *out)
{
    struct metric metric = metrics_describe(out, "holdfast_findings_by_namespace", "gauge",
                                            "Open findings in the namespaces that have the most.");
    struct tally all = {0};
    struct tally rest = {.namespace = THE_REST};
    size_t count = 0;

    AUTO_LOCK(&metrics->lock);
    AUTO_FREE struct tally *tallies =
        memory_resize(NULL, table_count(&metrics->by_namespace), sizeof *tallies);
    TABLE_EACH (row, &metrics->by_namespace) {
        tallies[count++] = *(const struct tally *)row.value;
    }
    qsort(tallies, count, sizeof *tallies, most_first);
    for (size_t i = 0; i < count; i++) {
        replace(&all, &none, &tallies[i].counts);
        if (i < MOST_NAMED_NAMESPACES) {
            write_findings(metric, &tallies[i], config);
        } else {
            replace(&rest, &none, &tallies[i].counts);
        }
    }
    write_findings(metric, &rest, config);
    return all;
}

void controller_metrics_write(struct controller_metrics *metrics, const struct config *config,
                              struct cache_health watches, struct text *out)
{
    static const char *const results[REPAIR_RESULT_COUNT] = {"nudged", "written", "failed"};
    struct tally all = write_namespaces(metrics, config, out);

    write_findings(metrics_describe(out, "holdfast_findings", "gauge",
                                    "Open findings; violations count once past the grace period."),
                   &all, config);
    struct metric violations =
        metrics_describe(out, "holdfast_violations", "gauge",
                         "Violations that are past the grace period, by severity.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (enum severity severity = SEVERITY_LOW; severity <= SEVERITY_HIGH; severity++) {
            metrics_sample(
                violations,
                LABELS("rule", config->rules[rule]->name, "severity", severity_name(severity)),
                all.counts.violations[rule][severity - SEVERITY_LOW]);
        }
    }
    struct metric repairs =
        metrics_describe(out, "holdfast_repairs_total", "counter", "Steps that repair took.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (size_t i = 0; i < REPAIR_RESULT_COUNT; i++) {
            metrics_sample(repairs, LABELS("rule", config->rules[rule]->name, "result", results[i]),
                           (double)metrics->repairs[rule][i]);
        }
    }
    metrics_single(out, "holdfast_repairs_given_up", "gauge",
                   "Objects that drifted again after three repairs.", all.counts.given_up);
    metrics_single(out, "holdfast_repairs_queued", "gauge",
                   "Workloads that wait for another's rollout.", all.counts.queued);
    metrics_single(out, "holdfast_rollout_stuck", "gauge", "1 while a repair's rollout is overdue.",
                   metrics->rollout_stuck);
    struct metric failing = metrics_describe(out, "holdfast_watches_failing", "gauge",
                                             "Kinds that cannot be listed or watched.");
    metrics_sample(failing, LABELS("reason", "forbidden"), (double)watches.forbidden);
    metrics_sample(failing, LABELS("reason", "error"), (double)watches.failing);
    metrics_single(out, "holdfast_unreadable_owners", "gauge",
                   "Objects that have an owner of a kind that the controller may not read.",
                   all.counts.unreadable_owners);
    metrics_single(out, "holdfast_state_failing", "gauge",
                   "1 while the state cannot be read or written.", metrics->state_failing);
}
