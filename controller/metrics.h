/* The controller's gauges and counters. The loop writes them, and the metrics port reads them. */
#pragma once

#include <stdlib.h>

#include "kube/cache.h"
#include "policy/config/config.h"
#include "policy/finding.h"

/* The namespaces with the most findings get series of their own, and the rest share theirs. */
#define MOST_NAMED_NAMESPACES 100

enum repair_result {
    REPAIR_NUDGED,
    REPAIR_WRITTEN,
    REPAIR_FAILED,
    REPAIR_RESULT_COUNT,
};

/* What one object adds to the gauges, or many. */
struct counts {
    unsigned violations[MOST_RULES][SEVERITY_HIGH - SEVERITY_LOW + 1]; /* from low up */
    unsigned unknowns[MOST_RULES];
    unsigned unreadable_owners;
    unsigned given_up;
    unsigned queued; /* behind another workload's rollout */
};

#define CONTROLLER_METRICS_INIT                                    \
    {                                                              \
        PTHREAD_MUTEX_INITIALIZER, .by_namespace.free_value = free \
    }

struct controller_metrics {
    pthread_mutex_t lock;      /* guards the next */
    struct table by_namespace; /* the counts of those that have any */
    atomic_size_t repairs[MOST_RULES][REPAIR_RESULT_COUNT];
    atomic_bool rollout_stuck;
    atomic_bool state_failing;
};

/* Of one object. The namespace is NULL for a cluster-scoped one. */
void controller_metrics_replace(struct controller_metrics *metrics, const char *namespace,
                                const struct counts *before, const struct counts *now);
void controller_metrics_count_repair(struct controller_metrics *metrics, rule_set rules,
                                     enum repair_result result);

void controller_metrics_write(struct controller_metrics *metrics, const struct config *config,
                              struct cache_health watches, struct text *out);
