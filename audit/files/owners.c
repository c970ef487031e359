#include "audit/files/owners.h"

#include <string.h>

#include "policy/operator.h"

struct file_owners file_owners_empty(const struct config *config)
{
    return (struct file_owners){config, inventory_empty(), doc_object_new(), nodes_new(),
                                doc_array_new()};
}

void file_owners_done(struct file_owners *owners)
{
    inventory_done(&owners->objects);
    json_object_put(owners->names);
    nodes_free(owners->nodes);
    json_object_put(owners->operators);
}

static char *place_new(const char *kind, const char *namespace)
{
    return lookup_key_print(&(struct lookup_key){.kind = kind, .namespace = namespace});
}

static void remember(struct file_owners *owners, const struct lookup_key *key,
                     const json_object *object)
{
    AUTO_FREE char *place = place_new(key->kind, key->namespace);

    inventory_put(&owners->objects, key, object);
    doc_set_string(doc_ensure_object(owners->names, place), key->name,
                   doc_string_at(object, "apiVersion"));
}

void file_owners_add(void *context, json_object *object, const struct source *source)
{
    struct file_owners *owners = context;
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);

    (void)source;
    if (api.group[0] == '\0' && text_equal(key.kind, "Node")) {
        nodes_put(owners->nodes, object);
    } else if (kind_of(object) == kind_find("apps", "Deployment") &&
               operator_is(owners->config, object)) {
        doc_append(owners->operators, doc_share(object));
    } else if (kind_of(object) == NULL && !text_equal(key.kind, "CustomResourceDefinition")) {
        remember(owners, &key, object);
        /* For a workload that leaves its namespace to kubectl or Helm. */
        key.namespace = LOOKUP_ANY_NAMESPACE;
        AUTO_JSON json_object *namesake = inventory_find(&owners->objects, &key);
        remember(owners, &key, object);
        if (namesake != NULL && !text_equal(object_namespace(namesake), object_namespace(object))) {
            AUTO_JSON json_object *ambiguous = doc_object_new();

            inventory_put(&owners->objects, &key, ambiguous);
        }
    }
}

enum lookup_status file_owners_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    const struct file_owners *owners = context;
    struct lookup_key anywhere = *key;

    if (key->topic == LOOKUP_OPERATORS) {
        *out = doc_share(owners->operators);
        return LOOKUP_FOUND;
    }
    if (key->name == NULL) {
        error_write(why, "files cannot tell");
        return LOOKUP_UNKNOWN;
    }
    anywhere.namespace = LOOKUP_ANY_NAMESPACE;
    *out = inventory_find(&owners->objects, key);
    if (*out == NULL && key->namespace == NULL) {
        *out = inventory_find(&owners->objects, &anywhere);
    }
    if (*out != NULL && doc_is_empty(*out)) {
        json_object_put(STEAL(*out));
        error_write(why, "several namespaces have one of that name");
        return LOOKUP_UNKNOWN;
    }
    if (*out != NULL) {
        return LOOKUP_FOUND;
    }
    error_write(why, "it is not in the input");
    /* A namespace that nobody mentions is not terminating. */
    return text_equal(key->kind, "Namespace") ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
}

struct nodes *file_owners_nodes(void *context)
{
    return ((struct file_owners *)context)->nodes;
}

/* The longest name in the set that is a run of whole dash-separated words of the workload's. */
static char *namesake_new(const json_object *names, const char *workload)
{
    size_t length = strnlen(workload, 253);

    for (size_t size = length; size > 0; size--) {
        for (size_t start = 0; start + size <= length; start++) {
            if ((start > 0 && workload[start - 1] != '-') ||
                (start + size < length && workload[start + size] != '-')) {
                continue;
            }
            AUTO_FREE char *words = text_format("%.*s", (int)size, workload + start);
            if (doc_at(names, words) != NULL) {
                return STEAL(words);
            }
        }
    }
    return NULL;
}

static json_object *references_new(const struct profile *profile, const json_object *names,
                                   const json_object *workload)
{
    AUTO_FREE char *name = names != NULL ? namesake_new(names, object_name(workload)) : NULL;

    /* A profile that covers every name says nothing about this one. */
    if (name == NULL && profile_names_workloads(profile, kind_of(workload)) &&
        doc_count(names) == 1) {
        DOC_EACH_MEMBER (only, names) {
            name = text_copy(only.key);
        }
    }
    const char *api_version = name != NULL ? doc_string_at(names, name) : NULL;
    if (name == NULL ||
        !profile_has_owner(profile, api_version_split(api_version).group, profile->owner_kind)) {
        return NULL;
    }
    json_object *references = doc_array_new();
    json_object *reference = doc_object_new();
    doc_set_string(reference, "apiVersion", api_version);
    doc_set_string(reference, "kind", profile->owner_kind);
    doc_set_string(reference, "name", name);
    doc_append(references, reference);
    return references;
}

json_object *file_owners_infer(const struct file_owners *owners, const json_object *workload)
{
    const char *namespaces[] = {object_namespace(workload),
                                object_namespace(workload) != NULL ? NULL : LOOKUP_ANY_NAMESPACE};
    const struct kind *kind = kind_of(workload);
    json_object *references = NULL;

    for (size_t i = 0; i < owners->config->profile_count && references == NULL; i++) {
        const struct profile *profile = &owners->config->profiles[i];

        /* An operator's own Deployment is often named after its custom resource too. */
        if (profile->owner_kind == NULL || !profile_covers(profile, kind, object_name(workload)) ||
            (!kind_is(kind, KIND_PER_NODE) && !profile_names_workloads(profile, kind))) {
            continue;
        }
        for (size_t j = 0; j < ARRAY_LEN(namespaces) && references == NULL; j++) {
            AUTO_FREE char *place = place_new(profile->owner_kind, namespaces[j]);

            references = references_new(profile, doc_at(owners->names, place), workload);
        }
    }
    return references;
}
