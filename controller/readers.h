/* The reverse index: from each key that a verdict read, to the objects whose verdicts those are.
 * For one thread. Start from {0}. */
#pragma once

#include "base/table.h"

struct readers {
    struct link_list *buckets; /* by the digest of a key, which is all that is kept of it */
    struct table by_reader;
};

void readers_done(struct readers *readers);

/* Replaces the set of keys that the reader has read. */
void readers_set(struct readers *readers, const char *reader, const struct table *sources);

bool readers_exist(const struct readers *readers, const char *source);

/* Adds each reader of the source to the set. */
void readers_find(const struct readers *readers, const char *source, struct table *found);
