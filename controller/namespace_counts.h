/* The gauge of open findings by namespace. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "policy/config/config.h"

/* The namespaces with the most findings get series of their own, and the rest share theirs. */
#define MOST_NAMED_NAMESPACES 100

struct finding_counts {
    unsigned violations[MOST_RULES];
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
