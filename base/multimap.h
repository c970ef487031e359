/* From a term to the keys that have it. Small for the many terms that have one key. */
#pragma once

#include "base/table.h"

/* Start from {0}. */
struct multimap {
    struct table terms;
};

struct multimap_keys {
    size_t count;
    const char **keys;
};

void multimap_done(struct multimap *map);

/* The term must not have that key yet. The key is borrowed, and is removed by the same pointer. */
void multimap_add(struct multimap *map, const char *term, const char *key);
void multimap_remove(struct multimap *map, const char *term, const char *key);

/* Lends them until the map changes. */
struct multimap_keys multimap_get(const struct multimap *map, const char *term);
