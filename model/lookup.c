#include "model/lookup.h"

#include <string.h>

enum lookup_status lookup_get(const struct lookup *lookup, const struct lookup_key *key,
                              json_object **out, struct error *why)
{
    return lookup->get(lookup->context, key, out, why);
}

enum lookup_status lookup_namespace(const struct lookup *lookup, const char *name, bool if_at_hand,
                                    json_object **out, struct error *why)
{
    struct lookup_key key = {
        "", "v1", "Namespace", .name = name, .topic = LOOKUP_NAMESPACE, .if_at_hand = if_at_hand};

    return name != NULL ? lookup_get(lookup, &key, out, why) : LOOKUP_ABSENT;
}

struct lookup_key lookup_key_about_kind(enum lookup_topic topic, const char *group,
                                        const char *kind)
{
    return (struct lookup_key){LOOKUP_OWN_GROUP,
                               .kind = topic == LOOKUP_SCHEMA ? "Schema" : "Links",
                               .namespace = group, .name = text_or(kind, ""), .topic = topic};
}

/* Without the descriptions, which are most of it. */
static const struct shape field_shape[6];
static const struct shape any_field_shape[] = {{"*", field_shape}, {0}};
static const struct shape field_shape[6] = {
    {"type", NULL},
    {"properties", any_field_shape},
    {"items", field_shape},
    {"additionalProperties", field_shape},
    {"x-kubernetes-preserve-unknown-fields", NULL},
    {0},
};

const struct shape lookup_schema_shape[] = {
    {"spec", SHAPE({"names", NULL},
                   {"versions",
                    SHAPE({"name", NULL}, {"schema", SHAPE({"openAPIV3Schema", field_shape})})})},
    {0},
};

char *lookup_key_print(const struct lookup_key *key)
{
    return text_format("%s/%s/%s/%s", text_or(key->group, ""), text_or(key->kind, ""),
                       text_or(key->namespace, ""), text_or(key->name, ""));
}

struct lookup_key lookup_key_of(const json_object *object, const struct api_version *api)
{
    return (struct lookup_key){
        .group = api->group,
        .version = api->version,
        .kind = doc_string_at(object, "kind"),
        .namespace = object_namespace(object),
        .name = object_name(object),
    };
}

struct lookup_key lookup_key_split(char *text)
{
    struct lookup_key key = {0};

    key.group = strsep(&text, "/");
    key.kind = strsep(&text, "/");
    key.namespace = text_or(strsep(&text, "/"), NULL);
    key.name = text;
    return key;
}

void lookup_memo_done(struct lookup_memo *memo)
{
    json_object_put(memo->answers);
}

enum lookup_status lookup_memo_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    struct lookup_memo *memo = context;

    if (key->name == NULL && key->topic != LOOKUP_OPERATORS) {
        return lookup_get(&memo->source, key, out, why);
    }
    AUTO_FREE char *name = lookup_key_print(key);
    json_object *answer = NULL;
    if (memo->answers == NULL) {
        memo->answers = doc_object_new();
    }
    if (!json_object_object_get_ex(memo->answers, name, &answer)) {
        if (lookup_get(&memo->source, key, &answer, why) == LOOKUP_UNKNOWN) {
            answer = doc_string_new(why->message);
        }
        doc_set(memo->answers, name, answer);
    }
    if (doc_string(answer) != NULL) {
        error_write(why, "%s", doc_string(answer));
        return LOOKUP_UNKNOWN;
    }
    *out = doc_share(answer);
    return answer != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
}
