#include "audit/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/build.h"
#include "policy/index.h"

struct inventory inventory_empty(void)
{
    return (struct inventory){.texts.free_value = free};
}

void inventory_done(struct inventory *inventory)
{
    table_done(&inventory->texts);
    multimap_done(&inventory->index);
}

/* Lends the key that it is kept under, or NULL. */
static const char *put(struct inventory *inventory, const char *name, const json_object *object,
                       const struct shape *shape)
{
    AUTO_TEXT struct text kept = {0};
    const char *text = doc_print(object);
    struct error ignored;

    if (!skim(text, strlen(text), shape, &kept, NULL, &ignored)) {
        return NULL;
    }
    return table_put(&inventory->texts, name, text_copy(kept.data));
}

void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object)
{
    AUTO_FREE char *name = lookup_key_print(key);

    put(inventory, name, object, key->shape);
}

void inventory_add(struct inventory *inventory, const json_object *object,
                   const struct shape *shape)
{
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);
    AUTO_FREE char *name = lookup_key_print(&key);
    AUTO_TEXT struct text terms = {0};

    if (!table_has(&inventory->texts, name)) {
        index_append_terms(object, &terms);
    }
    const char *kept_name = put(inventory, name, object, shape);
    for (char *rest = terms.data; kept_name != NULL && !text_is_empty(rest);) {
        multimap_add(&inventory->index, strsep(&rest, "\n"), kept_name);
    }
}

json_object *inventory_indexed_new(const struct inventory *inventory, const char *term,
                                   const struct lookup_key *key)
{
    json_object *list = doc_array_new();

    for (size_t i = 0; key->most == 0 || doc_count(list) < key->most; i++) {
        const char *found = multimap_key(&inventory->index, term, i);

        if (found == NULL) {
            break;
        }
        AUTO_JSON json_object *object = build_tree(table_get(&inventory->texts, found));

        if (object != NULL && (key->accepts == NULL || key->accepts(key->filter, object))) {
            doc_append(list, STEAL(object));
        }
    }
    return list;
}

json_object *inventory_find(const struct inventory *inventory, const struct lookup_key *key)
{
    AUTO_FREE char *name = lookup_key_print(key);
    const char *text = table_get(&inventory->texts, name);

    if (text == NULL && !text_is_empty(key->namespace)) {
        struct lookup_key cluster_scoped = *key;

        cluster_scoped.namespace = NULL;
        return inventory_find(inventory, &cluster_scoped);
    }
    return build_tree(text);
}
