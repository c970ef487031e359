#include "audit/files/owners.h"

#include "model/node.h"
#include "policy/index.h"
#include "policy/pods.h"

void file_owners_done(struct file_owners *owners)
{
    catalog_done(&owners->objects);
    json_object_put(owners->names);
    nodes_free(owners->nodes);
    nodes_free(owners->related_nodes);
}

static void note_name(struct file_owners *owners, const struct object_key *key,
                      const json_object *object)
{
    json_object *of_kind = doc_ensure_object(owners->names, key->kind);

    doc_set_string(doc_ensure_object(of_kind, text_or(key->namespace, "")), key->name,
                   doc_string_at(object, "apiVersion"));
}

/* For a workload that leaves its namespace to kubectl or Helm. */
static struct object_key in_any_namespace(struct object_key key)
{
    key.namespace = LOOKUP_ANY_NAMESPACE;
    return key;
}

/* A stub's taints count as a NodePool's do, and say nothing of what other nodes there are. */
static void add_node(struct file_owners *owners, const json_object *object,
                     const struct origin *origin)
{
    AUTO_JSON json_object *pool = NULL;

    if (text_equal(doc_string_at(object, "kind"), "Node") && !node_is_whole(object)) {
        pool = object_new(NULL, NODE_POOL_KIND, NULL, object_name(object));
        doc_set(doc_ensure_object(pool, "spec"), "template", doc_share(object));
        object = pool;
    }
    nodes_put(owners->nodes, object);
    owners->has_named_node |= !origin->is_related;
    if (origin->is_related) {
        nodes_put(owners->related_nodes, object);
    }
}

static void add(struct file_owners *owners, const struct packed *packed)
{
    AUTO_JSON json_object *object = skim_tree_new(packed->text);
    struct api_version api;
    struct object_key key = key_of_object(object, &api);
    AUTO_JSON json_object *terms = index_terms_new(owners->config, object);
    const struct kind *kind = kind_of(object);
    const struct shape *shape = NULL;

    if (key_is_of(&key, "", "Node") || key_is_of(&key, NODE_POOL_GROUP, NODE_POOL_KIND)) {
        add_node(owners, object, packed->origin);
        return;
    }
    if (kind != NULL ||
        (key_is_of(&key, "", "Pod") && !object_is_custom(object_controller(object)))) {
        shape = kind != NULL ? fields_of_audit(owners->config->fields, kind) : pod_shape;
    } else if (text_equal(key.kind, CRD_KIND)) {
        key = (struct object_key){OWN_GROUP, NULL, SCHEMA_KIND,
                                  doc_string_at(object, "spec", "group"),
                                  text_or(doc_string_at(object, "spec", "names", "kind"), "")};
        shape = lookup_schema_shape;
        note_name(owners, &key, object);
    } else {
        struct object_key anywhere = in_any_namespace(key);

        index_add(terms, key_print(&anywhere));
        if (config_has_owner(owners->config, key.group, key.kind)) {
            note_name(owners, &key, object);
            note_name(owners, &anywhere, object);
        }
    }
    AUTO_FREE char *name = key_print(&key);
    catalog_add(&owners->objects, name, terms, packed, shape);
}

struct file_owners file_owners_of(const struct config *config, const struct packed_list *objects)
{
    struct file_owners owners = {.config = config,
                                 .names = doc_object_new(),
                                 .nodes = nodes_new(),
                                 .related_nodes = nodes_new()};

    for (size_t i = 0; i < objects->count; i++) {
        add(&owners, objects->items[i]);
    }
    catalog_sort(&owners.objects);
    return owners;
}

bool file_owners_include(struct file_owners *owners, const json_object *object)
{
    struct api_version api = object_api(object);
    /* A name that is no string cannot be compared, so the owner would go unnoticed. */
    bool is_nameless =
        doc_at(object, "metadata", "name") != NULL && text_is_empty(object_name(object));
    AUTO_LOOKUP struct lookup lookup = file_owners_lookup(owners);
    AUTO_JSON json_object *owned = index_owned_new(&lookup, object, NULL, 1);

    return is_nameless || !doc_is_empty(owned) ||
           config_has_owner(owners->config, api.group, doc_string_at(object, "kind"));
}

/* Files with no pod of a workload are not taken to say that it has none. */
static enum lookup_status list(void *context, const struct list_query *query, json_object **out,
                               struct error *why)
{
    struct file_owners *owners = context;
    AUTO_JSON json_object *found =
        query->term != NULL ? catalog_list_new(&owners->objects, query, false) : NULL;

    if (found == NULL || (doc_is_empty(found) && key_is_of(&query->collection, "", "Pod"))) {
        error_write(why, "files cannot tell");
        return LOOKUP_UNKNOWN;
    }
    *out = STEAL(found);
    return LOOKUP_FOUND;
}

static enum lookup_status get_object(struct file_owners *owners, const struct object_query *query,
                                     json_object **out, struct error *why)
{
    const struct object_key *key = &query->key;

    *out = catalog_find(&owners->objects, query);
    if (*out == NULL &&
        (key->namespace == NULL || text_equal(key->namespace, LOOKUP_ANY_NAMESPACE))) {
        struct object_key anywhere = in_any_namespace(*key);
        AUTO_FREE char *term = key_print(&anywhere);
        AUTO_JSON json_object *namesakes =
            catalog_list_new(&owners->objects, &(struct list_query){.term = term, .most = 2},
                             query->reference != NULL);

        if (doc_count(namesakes) > 1) {
            error_write(why, "several namespaces have one of that name");
            return LOOKUP_UNKNOWN;
        }
        *out = doc_share(doc_item(namesakes, 0));
    }
    if (*out != NULL) {
        return LOOKUP_FOUND;
    }
    error_write(why, "it is not in the input");
    /* A group's CRDs come together. */
    return lookup_is_absent_offline(key) ||
                   (key_is_of(key, OWN_GROUP, SCHEMA_KIND) &&
                    doc_at(owners->names, key->kind, text_or(key->namespace, "")) != NULL)
               ? LOOKUP_ABSENT
               : LOOKUP_UNKNOWN;
}

/* Of tied owners, none is taken: a workload would be held to another environment's. */
static enum lookup_status get(void *context, const struct object_query *query, json_object **out,
                              struct error *why)
{
    struct file_owners *owners = context;

    if (query->reference == NULL) {
        return get_object(owners, query, out, why);
    }
    const struct tie *earlier = STEAL(owners->objects.tie);
    enum lookup_status status = get_object(owners, query, out, why);

    if (status == LOOKUP_FOUND && owners->objects.tie != NULL) {
        json_object_put(STEAL(*out));
        tie_explain(owners->objects.tie, why);
        status = LOOKUP_UNKNOWN;
    }
    owners->objects.tie = earlier;
    return status;
}

static struct nodes *nodes(void *context)
{
    struct file_owners *owners = context;

    owners->objects.has_lent_named |= owners->has_named_node;
    return owners->objects.hides_named ? owners->related_nodes : owners->nodes;
}

struct lookup file_owners_lookup(struct file_owners *owners)
{
    static const struct lookup_source source = {get, list, .nodes = nodes};

    return (struct lookup){&source, owners, .is_offline = true};
}

void file_owners_view_from(struct file_owners *owners, const struct origin *origin)
{
    owners->objects.viewer = origin;
    owners->objects.has_lent_named = false;
    owners->objects.tie = NULL;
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

    ARRAY_EACH (link, profile->links.items, profile->links.count) {
        if (!link->is_shorthand && (may_be_unnamed || link->names.given) &&
            link_names_workload(link, kind, name, owner_name)) {
            return true;
        }
    }
    return !profile->has_only_links && profile_covers(profile, kind, name) &&
           (may_be_unnamed || profile_names_workloads(profile, kind));
}

static json_object *reference_new(const struct profile *profile, const json_object *names,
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
    json_object *reference = doc_object_new();
    doc_set_string(reference, "apiVersion", api_version);
    doc_set_string(reference, "kind", profile->owner_kind);
    doc_set_string(reference, "name", name);
    return reference;
}

json_object *file_owners_infer(const struct file_owners *owners, const json_object *workload)
{
    const char *namespace = object_namespace(workload);
    const char *elsewhere = namespace != NULL ? "" : LOOKUP_ANY_NAMESPACE;

    ARRAY_EACH (profile, owners->config->profiles, owners->config->profile_count) {
        const json_object *names = doc_at(owners->names, text_or(profile->owner_kind, ""));
        json_object *reference =
            reference_new(profile, doc_at(names, text_or(namespace, "")), workload);

        reference = reference != NULL ? reference
                                      : reference_new(profile, doc_at(names, elsewhere), workload);
        if (reference != NULL) {
            return reference;
        }
    }
    return NULL;
}
