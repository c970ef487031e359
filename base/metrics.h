/* The Prometheus text format. Each module keeps its own atomic values and writes them with these.
 * Labels come from fixed sets in the code, or are names of namespaces, so they need no escaping. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/text.h"

#define HISTOGRAM_BOUNDS 12

/* Durations. Start from zero; any thread may observe. */
struct histogram {
    atomic_uint_fast64_t buckets[HISTOGRAM_BOUNDS + 1];
    atomic_uint_fast64_t sum_us;
};

void metrics_observe(struct histogram *histogram, int64_t duration_us);

/* Where the samples of one name go. */
struct metric {
    struct text *out;
    const char *name;
};

/* Once for each name, right before its samples. The type is counter, gauge or histogram. */
struct metric metrics_describe(struct text *out, const char *name, const char *type,
                               const char *help);

/* The labels are pairs of name and value, or NULL for none. */
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
void metrics_sample(struct metric metric, const char *const *labels, double value);
void metrics_histogram(struct metric metric, const char *const *labels,
                       const struct histogram *histogram);

/* A name that has one sample and no labels. */
void metrics_single(struct text *out, const char *name, const char *type, const char *help,
                    double value);

/* The build and the process's memory. */
void metrics_write_process(struct text *out);
