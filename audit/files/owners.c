#include "audit/files/owners.h"

#include <string.h>

#include "base/json/build.h"
#include "model/node_pool.h"
#include "policy/index.h"
#include "policy/operator.h"
#include "policy/pods.h"

void file_owners_done(struct file_owners *owners)
{
    catalog_done(&owners->objects);
    json_object_put(owners->names);
    nodes_free(owners->nodes);
    json_object_put(owners->operators);
    nodes_free(owners->related_nodes);
    json_object_put(owners->related_operators);
}

static char *place_new(const char *kind, const char *namespace)
{
    return lookup_key_print(&(struct lookup_key){.kind = kind, .namespace = namespace});
}

static void note_name(struct file_owners *owners, const struct lookup_key *key,
                      const json_object *object)
{
    AUTO_FREE char *place = place_new(key->kind, key->namespace);

    doc_set_string(doc_ensure_object(owners->names, place), key->name,
                   doc_string_at(object, "apiVersion"));
}

static bool is_profiled(const struct config *config, const struct lookup_key *key)
{
    for (size_t i = 0; i < config->profile_count; i++) {
        if (profile_has_owner(&config->profiles[i], key->group, key->kind)) {
            return true;
        }
    }
    return false;
}

/* For a workload that leaves its namespace to kubectl or Helm. */
static struct lookup_key in_any_namespace(struct lookup_key key)
{
    key.namespace = LOOKUP_ANY_NAMESPACE;
    return key;
}

static void add_possible_owner(struct file_owners *owners, const struct lookup_key *key,
                               const json_object *object, const struct packed *packed)
{
    struct lookup_key anywhere = in_any_namespace(*key);
    AUTO_FREE char *term = lookup_key_print(&anywhere);

    catalog_add(&owners->objects, key, object, packed);
    catalog_add_term(&owners->objects, term);
    if (is_profiled(owners->config, key)) {
        note_name(owners, key, object);
        note_name(owners, &anywhere, object);
    }
}

static void add_schema(struct file_owners *owners, const json_object *crd,
                       const struct packed *packed)
{
    struct lookup_key key =
        lookup_key_about_kind(LOOKUP_SCHEMA, doc_string_at(crd, "spec", "group"),
                              doc_string_at(crd, "spec", "names", "kind"));

    key.shape = lookup_schema_shape;
    catalog_add(&owners->objects, &key, crd, packed);
    note_name(owners, &key, crd);
}

/* Its taints count as a NodePool's do, and say nothing of what other nodes there are. */
static bool put_stub(struct nodes *nodes, const json_object *stub)
{
    AUTO_JSON json_object *pool = object_new(NULL, NODE_POOL_KIND, NULL, object_name(stub));

    doc_set(doc_ensure_object(pool, "spec"), "template", doc_share(stub));
    return nodes_put_pool(nodes, pool);
}

static void add_nodes(struct file_owners *owners, bool (*put)(struct nodes *, const json_object *),
                      const json_object *object, const struct packed *packed)
{
    put(owners->nodes, object);
    owners->has_named_node |= !packed->origin->is_related;
    if (packed->origin->is_related) {
        put(owners->related_nodes, object);
    }
}

static void add(struct file_owners *owners, const struct packed *packed)
{
    AUTO_JSON json_object *object = build_tree(packed->text);
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);
    const struct kind *kind = kind_of(object);

    if (kind == kind_find("apps", "Deployment") && operator_is(owners->config, object)) {
        doc_append(owners->operators, doc_share(object));
        owners->has_named_operator |= !packed->origin->is_related;
        if (packed->origin->is_related) {
            doc_append(owners->related_operators, doc_share(object));
        }
    }
    if (kind != NULL) {
        key.shape = fields_of_audit(owners->config->fields, kind);
        catalog_add(&owners->objects, &key, object, packed);
    } else if (api.group[0] == '\0' && text_equal(key.kind, "Node")) {
        add_nodes(owners, node_is_whole(object) ? nodes_put : put_stub, object, packed);
    } else if (text_equal(api.group, NODE_POOL_GROUP) && text_equal(key.kind, NODE_POOL_KIND)) {
        add_nodes(owners, nodes_put_pool, object, packed);
    } else if (api.group[0] == '\0' && text_equal(key.kind, "Pod")) {
        key.shape = pod_shape;
        catalog_add(&owners->objects, &key, object, packed);
    } else if (text_equal(key.kind, CRD_KIND)) {
        add_schema(owners, object, packed);
    } else {
        add_possible_owner(owners, &key, object, packed);
    }
}

struct file_owners file_owners_of(const struct config *config, const struct packed_list *objects)
{
    struct file_owners owners = {.config = config,
                                 .names = doc_object_new(),
                                 .nodes = nodes_new(),
                                 .operators = doc_array_new(),
                                 .related_nodes = nodes_new(),
                                 .related_operators = doc_array_new()};

    for (size_t i = 0; i < objects->count; i++) {
        add(&owners, objects->items[i]);
    }
    catalog_sort(&owners.objects);
    return owners;
}

bool file_owners_include(struct file_owners *owners, const json_object *object)
{
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);
    /* A name that is no string cannot be compared, so the owner would go unnoticed. */
    bool is_nameless = doc_at(object, "metadata", "name") != NULL && text_is_empty(key.name);
    AUTO_JSON json_object *owned =
        index_owned_new(&(struct lookup){file_owners_get, owners}, object, NULL, 1);

    return is_nameless || !doc_is_empty(owned) || is_profiled(owners->config, &key);
}

/* Files with no pod of a workload are not taken to say that it has none. */
static enum lookup_status get_list(struct file_owners *owners, const struct lookup_key *key,
                                   json_object **out, struct error *why)
{
    AUTO_FREE char *term = text_equal(key->kind, "Pod") && key->field_selector == NULL
                               ? index_pods_term_new(key->namespace, object_name(key->filter))
                               : NULL;
    AUTO_JSON json_object *pods =
        term != NULL ? catalog_indexed_new(&owners->objects, term, key) : NULL;

    error_write(why, "files cannot tell");
    *out = doc_is_empty(pods) ? NULL : STEAL(pods);
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static bool is_known_to_be_absent(const struct file_owners *owners, const struct lookup_key *key)
{
    AUTO_FREE char *place = place_new(key->kind, key->namespace);

    /* A namespace that nobody mentions is not terminating. A group's CRDs come together. */
    return text_equal(key->kind, "Namespace") || text_equal(key->kind, "Infrastructure") ||
           key->topic == LOOKUP_LINKS ||
           (key->topic == LOOKUP_SCHEMA && doc_at(owners->names, place) != NULL);
}

/* Up to two, from any namespace. */
static json_object *namesakes_new(struct file_owners *owners, const struct lookup_key *key)
{
    struct lookup_key anywhere = in_any_namespace(*key);
    AUTO_FREE char *term = lookup_key_print(&anywhere);

    return catalog_indexed_new(&owners->objects, term,
                               &(struct lookup_key){.topic = key->topic, .most = 2});
}

static enum lookup_status get_object(struct file_owners *owners, const struct lookup_key *key,
                                     json_object **out, struct error *why)
{
    *out = catalog_find(&owners->objects, key);
    bool is_anywhere = key->namespace == NULL || text_equal(key->namespace, LOOKUP_ANY_NAMESPACE);
    AUTO_JSON json_object *namesakes =
        *out == NULL && is_anywhere ? namesakes_new(owners, key) : NULL;
    if (doc_count(namesakes) > 1) {
        error_write(why, "several namespaces have one of that name");
        return LOOKUP_UNKNOWN;
    }
    *out = *out != NULL ? *out : doc_share(doc_item(namesakes, 0));
    if (*out != NULL) {
        return LOOKUP_FOUND;
    }
    error_write(why, "it is not in the input");
    return is_known_to_be_absent(owners, key) ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
}

/* Of tied owners, none is taken: a workload would be held to another environment's. */
static enum lookup_status get_owner(struct file_owners *owners, const struct lookup_key *key,
                                    json_object **out, struct error *why)
{
    const struct tie *earlier = STEAL(owners->objects.tie);
    enum lookup_status status = get_object(owners, key, out, why);

    if (status == LOOKUP_FOUND && owners->objects.tie != NULL) {
        json_object_put(STEAL(*out));
        tie_explain(owners->objects.tie, why);
        status = LOOKUP_UNKNOWN;
    }
    owners->objects.tie = earlier;
    return status;
}

enum lookup_status file_owners_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    struct file_owners *owners = context;

    if (key->topic == LOOKUP_OPERATORS) {
        owners->objects.has_lent_named |= owners->has_named_operator;
        *out =
            doc_share(owners->objects.hides_named ? owners->related_operators : owners->operators);
        return LOOKUP_FOUND;
    }
    if (key->topic == LOOKUP_INDEX) {
        *out = catalog_indexed_new(&owners->objects, key->name, key);
        return LOOKUP_FOUND;
    }
    if (key->name == NULL) {
        return get_list(owners, key, out, why);
    }
    return (key->topic == LOOKUP_OWNER ? get_owner : get_object)(owners, key, out, why);
}

struct nodes *file_owners_nodes(void *context)
{
    struct file_owners *owners = context;

    owners->objects.has_lent_named |= owners->has_named_node;
    return owners->objects.hides_named ? owners->related_nodes : owners->nodes;
}

void file_owners_view_from(struct file_owners *owners, const struct origin *origin)
{
    owners->objects.viewer = origin;
    owners->objects.has_lent_named = false;
    owners->objects.tie = NULL;
}

bool file_owners_have_lent_named(const struct file_owners *owners)
{
    return owners->objects.has_lent_named;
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

/* Whether the profile is about the workload, were it that owner's. One that covers every name says
 * nothing about this one, so it needs a namesake. Even that is too little for a Deployment, since
 * an operator's own is often named after its custom resource too. */
static bool claims(const struct profile *profile, const json_object *workload,
                   const char *owner_name, bool is_namesake)
{
    const struct kind *kind = kind_of(workload);
    const char *name = object_name(workload);
    bool may_be_unnamed = is_namesake && kind_is(kind, KIND_PER_NODE);

    for (size_t i = 0; i < profile->link_count; i++) {
        const struct link *link = &profile->links[i];

        if (!link->is_shorthand && !link->tentative && (may_be_unnamed || link->names.given) &&
            link_names_workload(link, kind, name, owner_name)) {
            return true;
        }
    }
    return !profile->has_only_links && profile_covers(profile, kind, name) &&
           (may_be_unnamed || profile_names_workloads(profile, kind));
}

static json_object *references_new(const struct profile *profile, const json_object *names,
                                   const json_object *workload)
{
    AUTO_FREE char *namesake = names != NULL ? namesake_new(names, object_name(workload)) : NULL;
    const char *name = namesake;

    if (name == NULL && doc_count(names) == 1) {
        DOC_EACH_MEMBER (only, names) {
            name = only.key;
        }
    }
    const char *api_version = name != NULL ? doc_string_at(names, name) : NULL;
    if (name == NULL || !claims(profile, workload, name, namesake != NULL) ||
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
    json_object *references = NULL;

    for (size_t i = 0; i < owners->config->profile_count && references == NULL; i++) {
        const struct profile *profile = &owners->config->profiles[i];

        if (profile->owner_kind == NULL) {
            continue;
        }
        for (size_t j = 0; j < ARRAY_LEN(namespaces) && references == NULL; j++) {
            AUTO_FREE char *place = place_new(profile->owner_kind, namespaces[j]);

            references = references_new(profile, doc_at(owners->names, place), workload);
        }
    }
    return references;
}
