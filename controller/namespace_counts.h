/* The gauges of open findings: in all, by severity and by namespace. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "policy/finding.h"

/* The namespaces with the most findings get series of their own, and the rest share theirs. */
#define MOST_NAMED_NAMESPACES 100

#define SEVERITY_COUNT (SEVERITY_HIGH - SEVERITY_LOW + 1)

struct finding_counts {
    unsigned violations[MOST_RULES][SEVERITY_COUNT]; /* from low up */
    unsigned unknowns[MOST_RULES];
};

struct namespace_counts {
    pthread_mutex_t lock;
    struct table by_name; /* of those that have findings */
};

void namespace_counts_init(struct namespace_counts *counts);
void namespace_counts_done(struct namespace_counts *counts);

/* Of one object. The namespace is NULL for a cluster-scoped one. */
void namespace_counts_replace(struct namespace_counts *counts, const char *namespace,
                              const struct finding_counts *before,
                              const struct finding_counts *now);

void namespace_counts_write(struct namespace_counts *counts, const struct config *config,
                            struct text *out);
