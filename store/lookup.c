#include "store/lookup.h"

#include <stdlib.h>

struct answer {
    enum lookup_status status;
    enum lookup_age age;
    json_object *object;
    char *why;
};

static void answer_free(void *value)
{
    struct answer *answer = value;

    json_object_put(answer->object);
    free(answer->why);
    free(answer);
}

void lookup_done(struct lookup *lookup)
{
    table_done(&lookup->answers);
}

static struct answer *answer_new(struct lookup *lookup, const struct object_query *query)
{
    struct answer *answer = memory_new(sizeof *answer);
    struct error why;

    answer->age = query->age;
    answer->status = lookup->source->get(lookup->context, query, &answer->object, &why);
    answer->why = answer->status == LOOKUP_UNKNOWN ? text_copy(why.message) : NULL;
    return answer;
}

enum lookup_status lookup_get(struct lookup *lookup, const struct object_query *query,
                              json_object **out, struct error *why)
{
    AUTO_FREE char *key = key_print(&query->key);
    struct answer *answer = table_get(&lookup->answers, key);

    if (answer == NULL || answer->age > query->age) {
        answer = answer_new(lookup, query);
        lookup->answers.free_value = answer_free;
        table_put(&lookup->answers, key, answer);
    }
    if (answer->status == LOOKUP_UNKNOWN) {
        error_write(why, "%s", answer->why);
    }
    *out = doc_share(answer->object);
    return answer->status;
}

enum lookup_status lookup_list(struct lookup *lookup, const struct list_query *query,
                               json_object **out, struct error *why)
{
    return lookup->source->list(lookup->context, query, out, why);
}

json_object *lookup_get_new(struct lookup *lookup, const struct object_query *query)
{
    json_object *object = NULL;
    struct error ignored;

    lookup_get(lookup, query, &object, &ignored);
    return object;
}

json_object *lookup_list_new(struct lookup *lookup, const struct list_query *query)
{
    json_object *list = NULL;
    struct error ignored;

    lookup_list(lookup, query, &list, &ignored);
    return list;
}

enum lookup_status lookup_namespace(struct lookup *lookup, const char *name, enum lookup_age age,
                                    json_object **out)
{
    struct object_query query = {{"", "v1", "Namespace", .name = name}, .age = age};
    struct error ignored;

    return name != NULL ? lookup_get(lookup, &query, out, &ignored) : LOOKUP_ABSENT;
}

/* Without the descriptions, which are most of it. */
static const struct shape field_shape[7];
static const struct shape any_field_shape[] = {{"*", field_shape}, {0}};
static const struct shape field_shape[7] = {
    {"type", NULL},
    {"default", NULL},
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

enum lookup_status lookup_schema(struct lookup *lookup, const char *group, const char *kind,
                                 json_object **out)
{
    struct object_query query = {{OWN_GROUP, NULL, SCHEMA_KIND, group, text_or(kind, "")},
                                 lookup_schema_shape,
                                 .age = AGE_RECENT};
    struct error ignored;

    return lookup_get(lookup, &query, out, &ignored);
}

json_object *lookup_links_new(struct lookup *lookup, const char *group, const char *kind)
{
    return lookup_get_new(
        lookup, &(struct object_query){.key = {OWN_GROUP, NULL, LINKS_KIND, group, kind}});
}

struct nodes *lookup_nodes(const struct lookup *lookup)
{
    return lookup->source->nodes(lookup->context);
}

struct node_selection lookup_select_nodes(const struct lookup *lookup, const struct needs *needs)
{
    return lookup->source->select_nodes != NULL
               ? lookup->source->select_nodes(lookup->context, needs)
               : nodes_select(lookup_nodes(lookup), needs);
}

bool list_query_offer(const struct list_query *query, const json_object *object, json_object *list)
{
    if (object != NULL && (query->accepts == NULL || query->accepts(query->filter, object))) {
        doc_append(list, doc_share(object));
    }
    return query->most == 0 || doc_count(list) < query->most;
}

bool lookup_is_absent_offline(const struct object_key *key)
{
    return key_is_of(key, "", "Namespace") ||
           key_is_of(key, OPENSHIFT_CONFIG_GROUP, "Infrastructure");
}
