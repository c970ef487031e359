/* From a term to the keys that have it. Small for the many terms that have one key. */
#pragma once

#include "base/table.h"

/* Start from {0}. */
struct multimap {
    struct table lone_keys;
    struct table key_lists;
};

void multimap_done(struct multimap *map);

/* The term must not have that key yet. The key is borrowed, and is removed by the same pointer. */
void multimap_add(struct multimap *map, const char *term, const char *key);
void multimap_remove(struct multimap *map, const char *term, const char *key);

/* One of the term's keys, or NULL past the last. */
const char *multimap_key(const struct multimap *map, const char *term, size_t index);
