/* The controller's gauges and counters. The loop writes them, and the metrics port reads them. */
#pragma once

#include <stdatomic.h>

#include "controller/namespace_counts.h"
#include "kube/cache.h"

enum repair_result {
    REPAIR_NUDGED,
    REPAIR_WRITTEN,
    REPAIR_FAILED,
    REPAIR_RESULT_COUNT,
};

/* What one object adds to the gauges. */
struct object_counts {
    struct finding_counts findings;
    bool has_unreadable_owner;
    bool given_up;
    bool queued; /* behind another workload's rollout */
};

struct controller_metrics {
    atomic_size_t repairs[MOST_RULES][REPAIR_RESULT_COUNT];
    atomic_size_t unreadable_owners;
    atomic_size_t given_up;
    atomic_size_t queued;
    atomic_bool rollout_stuck;
    atomic_bool state_failing;
    struct namespace_counts by_namespace;
};

void controller_metrics_replace(struct controller_metrics *metrics, const char *namespace,
                                const struct object_counts *before,
                                const struct object_counts *now);
void controller_metrics_count_repair(struct controller_metrics *metrics, rule_set rules,
                                     enum repair_result result);

void controller_metrics_write(struct controller_metrics *metrics, const struct config *config,
                              struct cache_health watches, struct text *out);
