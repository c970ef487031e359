#include "audit/inventory.h"

#include <stdlib.h>

struct inventory inventory_empty(void)
{
    return (struct inventory){.texts.free_value = free};
}

void inventory_done(struct inventory *inventory)
{
    table_done(&inventory->texts);
}

void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object)
{
    AUTO_FREE char *name = lookup_key_print(key);

    table_put(&inventory->texts, name, text_copy(doc_print(object)));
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
    return doc_parse_printed(text);
}
