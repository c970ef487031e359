#include "base/multimap.h"

#include <stdlib.h>

/* Most terms have one key, which then takes no array. */
struct term {
    size_t count;
    const char *only;
    const char **keys;
};

static const char **keys_of(struct term *term)
{
    return term->keys != NULL ? term->keys : &term->only;
}

static void term_free(void *value)
{
    free(((struct term *)value)->keys);
    free(value);
}

void multimap_done(struct multimap *map)
{
    table_done(&map->terms);
}

void multimap_add(struct multimap *map, const char *term, const char *key)
{
    struct term *found = table_get(&map->terms, term);

    if (found == NULL) {
        found = memory_new(sizeof *found);
        map->terms.free_value = term_free;
        table_put(&map->terms, term, found);
    } else {
        const char *first = keys_of(found)[0];

        found->keys = memory_grow(found->keys, found->count, sizeof *found->keys);
        found->keys[0] = first;
    }
    keys_of(found)[found->count++] = key;
}

void multimap_remove(struct multimap *map, const char *term, const char *key)
{
    struct term *found = table_get(&map->terms, term);

    for (size_t i = 0; found != NULL && i < found->count; i++) {
        if (keys_of(found)[i] == key) {
            keys_of(found)[i] = keys_of(found)[--found->count];
            break;
        }
    }
    if (found != NULL && found->count == 0) {
        table_remove(&map->terms, term);
    }
}

struct multimap_keys multimap_get(const struct multimap *map, const char *term)
{
    struct term *found = table_get(&map->terms, term);

    return found != NULL ? (struct multimap_keys){found->count, keys_of(found)}
                         : (struct multimap_keys){0};
}
