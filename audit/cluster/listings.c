#include "audit/cluster/listings.h"

#include "base/clock.h"
#include "kube/live.h"
#include "model/node.h"
#include "policy/fields.h"
#include "policy/index.h"
#include "policy/leads.h"
#include "policy/pods.h"
#include "state/links.h"

static struct live live_of(const struct listings *listings)
{
    return (struct live){listings->client, fields_for_audited_owner,
                         .deadline_ms = clock_now_ms() + listings->timeout_ms};
}

static enum lookup_status get_live(void *context, const struct object_query *query,
                                   json_object **out, struct error *why)
{
    struct live live = live_of(context);

    return live_get(&live, query, out, why);
}

void listings_init(struct listings *listings)
{
    static const struct lookup_source live_source = {.get = get_live};

    listings->store =
        store_new((struct store_options){index_terms_new, .context = listings->config});
    listings->outcomes.free_value = free;
    listings->children =
        store_new((struct store_options){index_child_terms_new, .needs_terms = true});
    listings->child_outcomes.free_value = free;
    listings->pod_questions = doc_object_new();
    listings->single_reads = (struct lookup){&live_source, .context = listings};
}

void listings_done(struct listings *listings)
{
    store_free(listings->store);
    table_done(&listings->outcomes);
    store_free(listings->children);
    table_done(&listings->child_outcomes);
    json_object_put(listings->served);
    table_done(&listings->owners);
    json_object_put(listings->pod_questions);
    lookup_done(&listings->single_reads);
    free(listings->failure);
}

static bool keep(void *context, json_object *object)
{
    struct listings *listings = context;

    store_put(listings->store, object, KEEP_WHOLE);
    if (leads_group_has_owners(object_api(object).group)) {
        AUTO_FREE char *key = key_print_of(object);

        if (!nodes_hold(key)) {
            table_put(&listings->owners, key, NULL);
        }
    }
    return true;
}

static const struct shape *shape_of(const struct listings *listings, const struct object_key *key)
{
    const struct kind *kind = kind_find(key->group, key->kind);

    return kind != NULL                 ? fields_of_audit(listings->config->fields, kind)
           : key_is_of(key, "", "Pod")  ? pod_shape
           : key_is_of(key, "", "Node") ? node_shape
           : key_is_of(key, NODE_POOL_GROUP, NODE_POOL_KIND) ? node_pool_shape
                                                             : fields_for_audited_owner;
}

/* One that is denied is left to the finding or the note that tells of it. */
static void note_failure(struct listings *listings, enum kube_status status, const char *what,
                         const struct error *err)
{
    if ((status == KUBE_FAILED || status == KUBE_GONE) && listings->failure == NULL) {
        listings->failure = text_format("cannot list %ss: %s", what, err->message);
    }
}

/* The query comes with what differs from one kind to the next. */
static enum kube_status attempt(const struct listings *listings,
                                const struct object_key *collection, struct kube_list query,
                                struct outcome *out)
{
    query.page_items = KUBE_BULK_PAGE_ITEMS;
    query.page_timeout_ms = listings->timeout_ms;
    enum kube_status status = kube_list(listings->client, collection, &query, NULL, &out->why);

    out->is_listed = status == KUBE_OK ||
                     (status == KUBE_NO_SUCH_KIND && api_group_is_custom(collection->group));
    out->is_denied = status == KUBE_FORBIDDEN || status == KUBE_NO_SUCH_KIND;
    return status;
}

const struct outcome *listings_add(struct listings *listings, const struct object_key *collection)
{
    AUTO_FREE char *key = key_print(collection);
    AUTO_FREE char *everywhere = key_print_kind(collection);
    struct outcome *outcome = table_get(&listings->outcomes, everywhere);

    if (outcome == NULL || !outcome->is_listed) {
        outcome = table_get(&listings->outcomes, key);
    }
    if (outcome == NULL) {
        struct kube_list query = {
            .shape = shape_of(listings, collection), .visit = keep, .context = listings};

        outcome = memory_new(sizeof *outcome);
        attempt(listings, collection, query, outcome);
        table_put(&listings->outcomes, key, outcome);
        listings->was_denied |= outcome->is_denied && !outcome->is_listed;
    }
    return outcome;
}

static bool has_listed(struct listings *listings, const struct object_key *collection,
                       struct error *why)
{
    const struct outcome *outcome = listings_add(listings, collection);

    return outcome->is_listed || error_set(why, "%s", outcome->why.message);
}

struct nodes *listings_nodes(struct listings *listings, struct error *why)
{
    listings_add(listings, &(struct object_key){NODE_POOL_GROUP, .kind = NODE_POOL_KIND});
    return has_listed(listings, &(struct object_key){"", "v1", .kind = "Node"}, why)
               ? store_nodes(listings->store)
               : NULL;
}

static struct nodes *nodes(void *context)
{
    return listings_nodes(context, &(struct error){0});
}

static enum lookup_status get(void *context, const struct object_query *query, json_object **out,
                              struct error *why)
{
    struct listings *listings = context;
    const struct object_key *key = &query->key;
    struct object_key collection = {key->group, key->version, key->kind, listings->namespace, NULL};

    if (key_is_of(key, OWN_GROUP, LINKS_KIND)) {
        return stored_links_get(listings->state, key, out);
    }
    /* ConfigMaps and Secrets are too many to list, and are not to be kept. */
    if (text_is_empty(key->group) && !text_equal(key->kind, "Namespace")) {
        return get_live(listings, query, out, why);
    }
    bool is_listed =
        query->shape == NULL &&
        (listings->namespace == NULL || text_equal(key->namespace, listings->namespace)) &&
        has_listed(listings, &collection, why);
    *out = store_get(listings->store, key).object;
    if (*out != NULL || is_listed) {
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    return lookup_get(&listings->single_reads, query, out, why);
}

static bool keep_child(void *children, json_object *object)
{
    store_put(children, object, KEEP_WHOLE);
    return true;
}

/* Bare pods come first, since their owner may have no workload. Those of one namespace are few. */
static void add_children(struct listings *listings)
{
    for (const struct kind *kind = child_kinds; kind->name != NULL; kind++) {
        struct object_key collection = kind_key(kind, listings->namespace, NULL);
        struct kube_list query = {.label_selector = leads_child_selector(kind),
                                  .may_lag = leads_child_selector(kind) != NULL,
                                  .shape = leads_child_shape,
                                  .visit = keep_child,
                                  .context = listings->children};
        bool comes_first = kind_is(kind, KIND_POD) || listings->namespace != NULL;

        if (table_has(&listings->child_outcomes, kind->name) ||
            (table_count(&listings->owners) == 0 &&
             (!comes_first || doc_is_empty(listings->served)))) {
            continue;
        }
        struct outcome *outcome = memory_new(sizeof *outcome);
        table_put(&listings->child_outcomes, kind->name, outcome);
        note_failure(listings, attempt(listings, &collection, query, outcome), kind->name,
                     &outcome->why);
        if (!outcome->is_listed) {
            store_remove_older(listings->children, &collection, INT64_MAX);
        }
    }
}

/* Each of these lists may lead to more kinds. */
static void add_owner_kinds(struct listings *listings)
{
    struct error err;

    if (listings->served == NULL) {
        enum kube_status status = kube_custom_kinds(
            listings->client, clock_now_ms() + listings->timeout_ms, &listings->served, &err);

        note_failure(listings, status, "custom kind", &err);
        listings->served = status == KUBE_OK ? listings->served : doc_object_new();
    }
    while (listings->outcomes_followed < table_count(&listings->outcomes)) {
        listings->outcomes_followed = table_count(&listings->outcomes);
        add_children(listings);
        AUTO_JSON json_object *versions =
            leads_owner_kinds_new(listings->store, listings->children, listings->served);

        DOC_EACH_MEMBER (version, versions) {
            AUTO_FREE char *text = text_copy(version.key);
            struct object_key collection = key_split(text);

            collection.version = doc_string(version.value);
            collection.namespace = listings->namespace;
            listings_add(listings, &collection);
        }
    }
}

/* What refers to an object may be in any namespace. One who may not look there gets what is here.
 */
static bool add_table_kinds(struct listings *listings, unsigned traits, struct error *why)
{
    if (listings->is_narrow && (traits & KIND_RBAC) != 0) {
        return error_set(why, "roles are not read");
    }
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct object_key everywhere =
            kind_key(kind, listings->is_narrow ? listings->namespace : NULL, NULL);
        struct object_key here = kind_key(kind, listings->namespace, NULL);

        if ((kind->traits & traits) != 0 && !listings_add(listings, &everywhere)->is_listed &&
            !listings_add(listings, &here)->is_listed && kind->namespaced && !kind->is_optional) {
            return error_set(why, "%ss cannot be listed", kind->name);
        }
    }
    return true;
}

static void add_workloads_here(struct listings *listings)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct object_key here = kind_key(kind, listings->namespace, NULL);

        if (kind_is(kind, KIND_WORKLOAD)) {
            listings_add(listings, &here);
        }
    }
}

static bool add_kinds(struct listings *listings, unsigned traits, struct error *why)
{
    bool needs_owners = (traits & (KIND_OWNER | KIND_CHILD)) != 0;

    if ((traits & ~listings->listed_traits) != 0) {
        if (!add_table_kinds(listings, traits, why)) {
            return false;
        }
        /* Any workload may lead to an owner. */
        if (needs_owners) {
            add_workloads_here(listings);
        }
        /* A narrow look may be widened later. */
        listings->listed_traits |= listings->is_narrow ? 0 : traits;
    }
    if (needs_owners) {
        add_owner_kinds(listings);
    }
    return true;
}

bool listings_add_families(struct listings *listings)
{
    struct error ignored;

    add_kinds(listings, KIND_OWNER, &ignored);
    return table_count(&listings->owners) == 0 ||
           add_kinds(listings, KIND_WORKLOAD | KIND_OWNER, &ignored);
}

/* For family_can_list. */
static enum lookup_status list_none(struct listings *listings, const struct kind *kind,
                                    json_object **out, struct error *why)
{
    struct object_key here = kind_key(kind, listings->namespace, NULL);
    const struct outcome *outcome = kind_is(kind, KIND_WORKLOAD)
                                        ? listings_add(listings, &here)
                                        : table_get(&listings->child_outcomes, kind->name);

    if (outcome != NULL && !outcome->is_listed) {
        *why = outcome->why;
        return LOOKUP_UNKNOWN;
    }
    *out = doc_array_new();
    return LOOKUP_FOUND;
}

static bool has_pods_of(struct listings *listings, const struct object_key *collection)
{
    const char *namespace = text_or(collection->namespace, "");
    int64_t questions = doc_int_at(listings->pod_questions, namespace) + 1;

    doc_set_int(listings->pod_questions, namespace, questions);
    return questions > MOST_SINGLE_POD_LISTS && listings_add(listings, collection)->is_listed;
}

static enum lookup_status list(void *context, const struct list_query *query, json_object **out,
                               struct error *why)
{
    struct listings *listings = context;
    const struct object_key *collection = &query->collection;
    struct live live = live_of(listings);

    if (text_equal(query->term, TERM_OF_NONE)) {
        return list_none(listings, kind_of_child_named(collection->kind), out, why);
    }
    if (query->term == NULL ||
        (key_is_of(collection, "", "Pod") && !has_pods_of(listings, collection))) {
        return live_list(&live, query, out, why);
    }
    if (query->traits != 0 ? !add_kinds(listings, query->traits, why)
                           : !has_listed(listings, collection, why)) {
        return LOOKUP_UNKNOWN;
    }
    *out = store_list_new(listings->store, query);
    AUTO_JSON json_object *children =
        (query->traits & KIND_CHILD) != 0 ? store_list_new(listings->children, query) : NULL;
    doc_append_all(*out, children);
    return LOOKUP_FOUND;
}

const struct lookup_source listings_source = {get, list, .nodes = nodes};
