#include "model/inventory.h"

#include <stdlib.h>
#include <string.h>

struct inventory inventory_empty(void)
{
    return (struct inventory){.texts.free_value = free};
}

void inventory_done(struct inventory *inventory)
{
    table_done(&inventory->texts);
}

char *inventory_key(const struct lookup_key *key)
{
    return text_format("%s/%s/%s/%s", text_or(key->group, ""), text_or(key->kind, ""),
                       text_or(key->namespace, ""), text_or(key->name, ""));
}

struct lookup_key inventory_key_of(const json_object *object, const struct api_version *api)
{
    return (struct lookup_key){
        .group = api->group,
        .version = api->version,
        .kind = doc_string_at(object, "kind"),
        .namespace = object_namespace(object),
        .name = object_name(object),
    };
}

struct lookup_key inventory_key_split(char *text)
{
    struct lookup_key key = {0};

    key.group = strsep(&text, "/");
    key.kind = strsep(&text, "/");
    key.namespace = text_or(strsep(&text, "/"), NULL);
    key.name = text;
    return key;
}

void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object)
{
    AUTO_FREE char *name = inventory_key(key);

    table_put(&inventory->texts, name, text_copy(doc_print(object)));
}

json_object *inventory_find(const struct inventory *inventory, const struct lookup_key *key)
{
    AUTO_FREE char *name = inventory_key(key);
    const char *text = table_get(&inventory->texts, name);

    if (text == NULL && !text_is_empty(key->namespace)) {
        struct lookup_key cluster_scoped = *key;

        cluster_scoped.namespace = NULL;
        return inventory_find(inventory, &cluster_scoped);
    }
    return doc_parse_printed(text);
}
