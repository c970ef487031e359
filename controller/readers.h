/* The reverse index: from each key that a verdict read, to the objects whose verdicts those are.
 * For one thread. Start from {0}. */
#pragma once

#include <sys/queue.h>

#include "controller/queue.h"

#define READERS_BUCKETS (1 << 16) /* at Kubernetes' limits, about 120,000 keys are read */

struct readers {
    LIST_HEAD(, link)
    buckets[READERS_BUCKETS]; /* by the digest of a key, which is all that is kept of it */
    struct table by_reader;
};

void readers_done(struct readers *readers);

/* Replaces the set of keys that the reader has read. */
void readers_set(struct readers *readers, const char *reader, const struct table *sources);

bool readers_exist(const struct readers *readers, const char *source);

/* Queues each reader of the source: the first for `at_ms`, and each next one `spacing_ms` later. */
void readers_wake(const struct readers *readers, const char *source, struct queue *queue,
                  int64_t at_ms, int64_t spacing_ms);
