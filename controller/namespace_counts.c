#include "controller/namespace_counts.h"

#include <stdlib.h>

#include "base/metrics.h"

#define METRIC "holdfast_findings_by_namespace"

/* No namespace can have these names. */
#define CLUSTER_SCOPED "_cluster"
#define THE_REST "_other"

struct tally {
    const char *namespace;
    size_t total;
    struct finding_counts counts;
};

void namespace_counts_init(struct namespace_counts *counts)
{
    *counts = (struct namespace_counts){.by_name.free_value = free};
    pthread_mutex_init(&counts->lock, NULL);
}

void namespace_counts_done(struct namespace_counts *counts)
{
    table_done(&counts->by_name);
    pthread_mutex_destroy(&counts->lock);
}

static unsigned violations_of(const struct tally *tally, size_t rule)
{
    const unsigned *by_severity = tally->counts.violations[rule];

    return by_severity[0] + by_severity[1] + by_severity[2];
}

/* A difference that is negative wraps around, and so subtracts. */
static void replace(struct tally *tally, const struct finding_counts *before,
                    const struct finding_counts *now)
{
    tally->total = 0;
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        for (size_t i = 0; i < SEVERITY_COUNT; i++) {
            tally->counts.violations[rule][i] +=
                now->violations[rule][i] - before->violations[rule][i];
        }
        tally->counts.unknowns[rule] += now->unknowns[rule] - before->unknowns[rule];
        tally->total += (size_t)violations_of(tally, rule) + tally->counts.unknowns[rule];
    }
}

void namespace_counts_replace(struct namespace_counts *counts, const char *namespace,
                              const struct finding_counts *before, const struct finding_counts *now)
{
    const char *name = text_or(namespace, CLUSTER_SCOPED);

    if (memcmp(before, now, sizeof *now) == 0) {
        return;
    }
    pthread_mutex_lock(&counts->lock);
    struct tally *tally = table_get(&counts->by_name, name);
    if (tally == NULL) {
        tally = memory_new(sizeof *tally);
        tally->namespace = table_put(&counts->by_name, name, tally);
    }
    replace(tally, before, now);
    if (tally->total == 0) {
        table_remove(&counts->by_name, name);
    }
    pthread_mutex_unlock(&counts->lock);
}

static int most_first(const void *a, const void *b)
{
    const struct tally *first = a;
    const struct tally *second = b;

    if (first->total != second->total) {
        return first->total > second->total ? -1 : 1;
    }
    return strcmp(first->namespace, second->namespace);
}

static void write_count(const char *namespace, const char *rule, const char *result, unsigned count,
                        struct text *out)
{
    /* Prometheus gives the label "namespace" to the controller's own. */
    if (count > 0) {
        metrics_sample(out, METRIC,
                       LABELS("resource_namespace", namespace, "rule", rule, "result", result),
                       count);
    }
}

static void write_tally(const struct tally *tally, const struct config *config, struct text *out)
{
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        const char *name = config->rules[rule]->name;

        write_count(tally->namespace, name, "violation", violations_of(tally, rule), out);
        write_count(tally->namespace, name, "unknown", tally->counts.unknowns[rule], out);
    }
}

static void write_totals(const struct tally *all, const struct config *config, struct text *out)
{
    static const char findings[] = "holdfast_findings";
    static const char violations[] = "holdfast_violations";

    metrics_describe(out, findings, "gauge",
                     "Open findings; violations count once past the grace period.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        const char *name = config->rules[rule]->name;

        metrics_sample(out, findings, LABELS("rule", name, "result", "violation"),
                       violations_of(all, rule));
        metrics_sample(out, findings, LABELS("rule", name, "result", "unknown"),
                       all->counts.unknowns[rule]);
    }
    metrics_describe(out, violations, "gauge",
                     "Violations that are past the grace period, by severity.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (enum severity severity = SEVERITY_LOW; severity <= SEVERITY_HIGH; severity++) {
            metrics_sample(
                out, violations,
                LABELS("rule", config->rules[rule]->name, "severity", severity_name(severity)),
                all->counts.violations[rule][severity - SEVERITY_LOW]);
        }
    }
}

void namespace_counts_write(struct namespace_counts *counts, const struct config *config,
                            struct text *out)
{
    struct tally all = {0};
    struct tally rest = {.namespace = THE_REST};
    size_t count = 0;

    pthread_mutex_lock(&counts->lock);
    AUTO_FREE struct tally *tallies =
        memory_resize(NULL, table_count(&counts->by_name), sizeof *tallies);
    TABLE_EACH (row, &counts->by_name) {
        tallies[count] = *(const struct tally *)row.value;
        replace(&all, &(struct finding_counts){0}, &tallies[count++].counts);
    }
    write_totals(&all, config, out);
    metrics_describe(out, METRIC, "gauge", "Open findings in the namespaces that have the most.");
    qsort(tallies, count, sizeof *tallies, most_first);
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_NAMED_NAMESPACES) {
            write_tally(&tallies[i], config, out);
        } else {
            replace(&rest, &(struct finding_counts){0}, &tallies[i].counts);
        }
    }
    pthread_mutex_unlock(&counts->lock);
    write_tally(&rest, config, out);
}
