#include "model/key.h"

#include <string.h>

char *key_print(const struct object_key *key)
{
    const char *const parts[] = {key->group, key->kind, key->namespace, key->name};
    struct text text = {0};

    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        text_append(&text, i > 0 ? "/" : "");
        text_append(&text, text_or(parts[i], ""));
    }
    return text_steal(&text);
}

struct object_key key_of_object(const json_object *object, struct api_version *api)
{
    *api = object_api(object);
    return (struct object_key){api->group, api->version, doc_string_at(object, "kind"),
                               object_namespace(object), object_name(object)};
}

char *key_print_of(const json_object *object)
{
    struct api_version api;
    struct object_key key = key_of_object(object, &api);

    return key_print(&key);
}

char *key_print_kind(const struct object_key *key)
{
    return key_print(&(struct object_key){.group = key->group, .kind = key->kind});
}

char *key_prefix_new(const struct object_key *collection)
{
    return text_format("%s/%s/%s%s", text_or(collection->group, ""), collection->kind,
                       text_or(collection->namespace, ""),
                       collection->namespace != NULL ? "/" : "");
}

struct object_key key_split(char *text)
{
    struct object_key key = {0};

    key.group = strsep(&text, "/");
    key.kind = strsep(&text, "/");
    key.namespace = text_or(strsep(&text, "/"), NULL);
    key.name = text_or(text, NULL);
    return key;
}

bool key_is_of(const struct object_key *key, const char *group, const char *kind)
{
    return text_equal(key->kind, kind) && text_equal(key->group, group);
}
