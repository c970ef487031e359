#include "store/multimap.h"

#include <stdlib.h>

struct key_list {
    size_t count;
    const char **keys;
};

static void key_list_free(void *value)
{
    free(((struct key_list *)value)->keys);
    free(value);
}

void multimap_done(struct multimap *map)
{
    table_done(&map->lone_keys);
    table_done(&map->key_lists);
}

static void append(struct key_list *list, const char *key)
{
    list->keys = memory_grow(list->keys, list->count, sizeof *list->keys);
    list->keys[list->count++] = key;
}

void multimap_add(struct multimap *map, const char *term, const char *key)
{
    struct key_list *list = table_get(&map->key_lists, term);

    if (list == NULL && !table_has(&map->lone_keys, term)) {
        table_put(&map->lone_keys, term, (void *)key);
        return;
    }
    if (list == NULL) {
        list = memory_new(sizeof *list);
        map->key_lists.free_value = key_list_free;
        table_put(&map->key_lists, term, list);
        append(list, table_take(&map->lone_keys, term));
    }
    append(list, key);
}

void multimap_remove(struct multimap *map, const char *term, const char *key)
{
    struct key_list *list = table_get(&map->key_lists, term);

    if (table_get(&map->lone_keys, term) == key) {
        table_remove(&map->lone_keys, term);
    }
    for (size_t i = 0; list != NULL && i < list->count; i++) {
        if (list->keys[i] == key) {
            list->keys[i] = list->keys[--list->count];
            break;
        }
    }
    if (list != NULL && list->count == 0) {
        table_remove(&map->key_lists, term);
    }
}

const char *multimap_key(const struct multimap *map, const char *term, size_t index)
{
    const struct key_list *list = table_get(&map->key_lists, term);

    if (list != NULL) {
        return index < list->count ? list->keys[index] : NULL;
    }
    return index == 0 ? table_get(&map->lone_keys, term) : NULL;
}
