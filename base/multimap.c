#include "base/multimap.h"

#include <stdlib.h>

static void keys_free(void *value)
{
    struct multimap_keys *found = value;

    free(found->keys);
    free(found);
}

void multimap_done(struct multimap *map)
{
    table_done(&map->terms);
}

void multimap_add(struct multimap *map, const char *term, const char *key)
{
    struct multimap_keys *found = table_get(&map->terms, term);

    if (found == NULL) {
        found = memory_new(sizeof *found);
        map->terms.free_value = keys_free;
        table_put(&map->terms, term, found);
    }
    found->keys = memory_grow(found->keys, found->count, sizeof *found->keys);
    found->keys[found->count++] = key;
}

void multimap_remove(struct multimap *map, const char *term, const char *key)
{
    struct multimap_keys *found = table_get(&map->terms, term);

    for (size_t i = 0; found != NULL && i < found->count; i++) {
        if (found->keys[i] == key) {
            found->keys[i] = found->keys[--found->count];
            break;
        }
    }
    if (found != NULL && found->count == 0) {
        table_remove(&map->terms, term);
    }
}

struct multimap_keys multimap_get(const struct multimap *map, const char *term)
{
    const struct multimap_keys *found = table_get(&map->terms, term);

    return found != NULL ? *found : (struct multimap_keys){0};
}
