#include "controller/reading.h"

#include <stdlib.h>

#include "base/clock.h"
#include "controller/node_readers.h"
#include "model/leaves.h"
#include "policy/fields.h"
#include "policy/index.h"
#include "policy/leads.h"
#include "policy/ties.h"
#include "state/links.h"
#include "state/record.h"
#include <string.h>

/* Of memory, for the ConfigMaps of one owner. */
#define MOST_FAMILY_BYTES (32 * MIB)

enum {
    BYTES_OF_A_LEAF = 300,
    COPIES_OF_A_TEXT = 3
};

void reading_done(struct reading *reading)
{
    free(reading->forbidden_kind);
    table_done(&reading->keys);
}

static bool watches_owners_of(const char *group)
{
    /* These are asked for seldom, and are many or large, so they are read one at a time. */
    return !text_is_empty(group) && !text_equal(group, OLM_GROUP);
}

static void note(struct reading *reading, const struct object_key *key, const char *namespace,
                 const char *name)
{
    AUTO_FREE char *text =
        key_print(&(struct object_key){key->group, NULL, key->kind, namespace, name});

    table_put(&reading->keys, text, NULL);
}

static struct live live_of(const struct reading *reading)
{
    return (struct live){reading->view->client, fields_for_audited_owner,
                         .deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS};
}

static enum lookup_status note_outcome(struct reading *reading, enum lookup_status status)
{
    reading->failed |= status == LOOKUP_UNKNOWN;
    return status;
}

static struct cache *cache_of(const struct reading *reading, const struct kind *kind)
{
    return kind != NULL && kind_is(kind, KIND_CHILD) ? reading->view->scout->child_cache
                                                     : reading->view->cache;
}

/* Of a kind that is too many or too secret to list, or one that kube/cluster_watch.h keeps. */
static enum lookup_status get_copy(struct reading *reading, const struct object_query *query,
                                   json_object **out, struct error *why)
{
    const struct controller_view *view = reading->view;
    const struct object_key *key = &query->key;
    const struct kind *child =
        key_is_of(key, "", "ConfigMap") ? kind_of_child_named(key->kind) : NULL;
    /* The right to watch Secrets is granted namespace by namespace. */
    struct object_key collection = {key->group, key->version, key->kind,
                                    .namespace =
                                        text_equal(key->kind, "Secret") ? key->namespace : NULL};
    AUTO_FREE char *collection_key = key_print(&collection);
    struct cache *cache = cache_of(reading, child);
    struct cache_state state =
        child != NULL
            ? scout_follow_child(view->scout, child)
            : cache_follow(cache, &(struct followed){collection, .following = FOLLOW_CHANGES});
    AUTO_STORED struct stored stored =
        store_get(child != NULL ? view->scout->children : view->store, key);
    int64_t current_us = stored.read_us > state.listed_us ? stored.read_us : state.listed_us;
    struct object_query shaped = *query;
    struct live live = live_of(reading);

    note(reading, key, collection.namespace, NULL);
    note(reading, key, key->namespace, key->name);
    if (stored.is_whole &&
        ((state.is_readable && !state.is_failing) || query->age == AGE_AT_HAND) &&
        (query->age >= AGE_RECENT || current_us > reading->subject_put_us)) {
        *out = STEAL(stored.object);
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    if (query->age == AGE_AT_HAND && !cache_state(cache, collection_key, why).is_readable) {
        return LOOKUP_UNKNOWN;
    }
    shaped.shape = child != NULL ? scout_child_shape(child) : query->shape;
    return note_outcome(reading, cache_get_live(cache, collection_key, &live, &shaped, out, why));
}

static enum lookup_status get_schema(struct reading *reading, const struct object_query *query,
                                     json_object **out, struct error *why)
{
    AUTO_FREE char *name = NULL;
    struct live live = live_of(reading);
    enum lookup_status status = live_find_crd(&live, &query->key, &name, why);
    struct object_query crd = {
        {CRD_GROUP, "v1", CRD_KIND, .name = name}, query->shape, .age = query->age};
    bool had_failed = reading->failed;

    if (status == LOOKUP_FOUND && get_copy(reading, &crd, out, why) != LOOKUP_FOUND) {
        error_write(why, "its CustomResourceDefinition cannot be read");
        status = LOOKUP_UNKNOWN;
    }
    /* A verdict is whole without it. */
    reading->failed = had_failed;
    return status;
}

enum lookup_status reading_get_stored(const struct controller_view *view,
                                      const struct object_key *key, struct stored *out)
{
    AUTO_FREE char *kind = key_print_kind(key);
    struct cache_state state = cache_state(view->cache, kind, NULL);

    *out =
        state.is_readable || !state.is_failing ? store_get(view->store, key) : (struct stored){0};
    return out->is_known ? LOOKUP_FOUND : state.is_readable ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
}

/* Follows the key's kind from now on. */
static bool is_readable(struct reading *reading, const struct object_key *key, struct error *why)
{
    AUTO_FREE char *kind = key_print_kind(key);

    scout_follow(reading->view->scout, key);
    table_put(&reading->keys, kind, NULL);
    struct cache_state state = cache_state(reading->view->cache, kind, why);
    if (state.is_forbidden) {
        struct error cause = *why;

        error_write(why, "%s; the chart value extraOwners grants access to owners", cause.message);
        reading->forbidden_kind =
            reading->forbidden_kind != NULL ? reading->forbidden_kind : STEAL(kind);
    }
    return state.is_readable;
}

static enum lookup_status get_followed(struct reading *reading, const struct object_query *query,
                                       json_object **out, struct error *why)
{
    const struct object_key *key = &query->key;
    AUTO_FREE char *kind = key_print_kind(key);
    struct stored stored = {0};
    struct live live = live_of(reading);

    bool was_readable = is_readable(reading, key, why);
    enum lookup_status status = reading_get_stored(reading->view, key, &stored);
    if (status == LOOKUP_UNKNOWN && was_readable) {
        error_write(why, "its watch has just ended");
    }
    *out = stored.object;
    if (status == LOOKUP_FOUND && *out == NULL && kind_find(key->group, key->kind) == NULL) {
        live.gets_by_list = true;
        status = note_outcome(reading,
                              cache_get_live(reading->view->cache, kind, &live, query, out, why));
    }
    note(reading, key, *out != NULL ? object_namespace(*out) : key->namespace, key->name);
    /* Its kind may turn out to be cluster-scoped. */
    if (*out == NULL) {
        note(reading, key, NULL, key->name);
    }
    /* Of a role that was released, only that it exists is known. */
    *out = status == LOOKUP_FOUND && *out == NULL ? doc_object_new() : *out;
    return status;
}

static enum lookup_status get(void *context, const struct object_query *query, json_object **out,
                              struct error *why)
{
    struct reading *reading = context;
    const struct object_key *key = &query->key;
    struct live live = live_of(reading);

    if (key_is_of(key, OWN_GROUP, LINKS_KIND)) {
        note(reading, key, key->namespace, key->name);
        return stored_links_get(reading->view->state, key, out);
    }
    if (reading->trusts_no_copy) {
        /* Of most kinds of owner, the controller may only list and watch. */
        live.gets_by_list = query->reference != NULL && watches_owners_of(key->group);
        return live_get(&live, query, out, why);
    }
    if (key_is_of(key, OWN_GROUP, SCHEMA_KIND)) {
        return get_schema(reading, query, out, why);
    }
    if (watches_owners_of(key->group) && !cluster_watch_keeps(key)) {
        return get_followed(reading, query, out, why);
    }
    return query->age != AGE_CURRENT ? get_copy(reading, query, out, why)
                                     : note_outcome(reading, live_get(&live, query, out, why));
}

static bool are_settled(struct reading *reading, unsigned traits, struct error *why)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct object_key all = kind_key(kind, NULL, NULL);
        AUTO_FREE char *key = (kind->traits & traits) != 0 ? key_print(&all) : NULL;
        struct cache_state state =
            key != NULL ? cache_state(reading->view->cache, key, NULL) : (struct cache_state){0};

        if (cache_is_coming(state)) {
            table_put(&reading->keys, key, NULL);
            reading->is_early = true;
            return error_set(why, "%ss have not been listed yet", kind->name);
        }
    }
    return true;
}

static bool has_scouted(struct reading *reading, unsigned traits, struct error *why)
{
    const struct scout *scout = reading->view->scout;

    if (reading->is_of_owner ? scout->has_children : scout->has_owners || traits != KIND_OWNER) {
        return true;
    }
    table_put(&reading->keys, SCOUT_KEY, NULL);
    reading->is_early = reading->awaits_scout = true;
    return error_set(why, "owners and their children have not been listed yet");
}

static bool is_listed(struct reading *reading, const struct kind *kind)
{
    struct object_key all = kind_key(kind, NULL, NULL);
    AUTO_FREE char *key = key_print(&all);
    bool is_listed = cache_state(cache_of(reading, kind), key, NULL).is_readable;

    if (!is_listed) {
        table_put(&reading->keys, key, NULL);
    }
    return is_listed;
}

/* For a list_query, whose filter points to a pointer to the bytes that are taken. */
static bool takes_room(const void *filter, const json_object *object)
{
    size_t *taken = *(size_t *const *)filter;

    DOC_EACH_MEMBER (file, doc_at(object, "data")) {
        const char *text = text_or(doc_string(file.value), "");
        size_t lines = 1;

        for (const char *at = text; (at = strchr(at, '\n')) != NULL; at++) {
            lines++;
        }
        *taken += COPIES_OF_A_TEXT * strlen(text) +
                  BYTES_OF_A_LEAF * (lines <= MOST_LINES_IN_A_TEXT ? lines : 1);
    }
    return *taken <= MOST_FAMILY_BYTES;
}

/* Reads live what the store had no room for. */
static enum lookup_status fill(struct reading *reading, const json_object *outline,
                               json_object **out, struct error *why)
{
    const struct kind *kind = kind_of_child(outline);
    struct api_version api = api_version_split(doc_string_at(outline, "apiVersion"));
    struct object_query query = {{api.group, api.version, doc_string_at(outline, "kind"),
                                  object_namespace(outline), object_name(outline)},
                                 .shape = kind != NULL ? scout_child_shape(kind) : NULL};
    AUTO_FREE char *collection = key_print_kind(&query.key);
    struct live live = live_of(reading);

    live.gets_by_list = true;
    enum lookup_status status =
        cache_get_live(cache_of(reading, kind), collection, &live, &query, out, why);
    return note_outcome(reading, status);
}

/* What the store has of a kind that may no longer be listed is out of date. */
static enum lookup_status list_family(struct reading *reading, const struct list_query *query,
                                      json_object **out, struct error *why)
{
    AUTO_JSON json_object *stored = store_list_new(reading->view->store, query);
    AUTO_JSON json_object *whole = doc_array_new();
    size_t *taken = &reading->family_bytes;
    struct list_query bounded = {
        .term = query->term, .accepts = takes_room, .filter = &taken, .most = query->most};
    AUTO_JSON json_object *children = (query->traits & KIND_CHILD) != 0
                                          ? store_list_new(reading->view->scout->children, &bounded)
                                          : NULL;

    doc_append_all(stored, children);
    DOC_EACH_ITEM (item, stored) {
        const struct kind *kind = kind_of_child(item.value);
        AUTO_JSON json_object *filled = NULL;

        if (*taken > MOST_FAMILY_BYTES || (kind != NULL && !is_listed(reading, kind))) {
            continue;
        }
        if (doc_at(item.value, OUTLINE_TERMS) == NULL) {
            doc_append(whole, doc_share(item.value));
        } else if (fill(reading, item.value, &filled, why) == LOOKUP_UNKNOWN) {
            return LOOKUP_UNKNOWN;
        } else if (filled != NULL && takes_room(&taken, filled)) {
            json_object_object_del(filled, "binaryData"); /* it is not compared, nor counted */
            doc_append(whole, STEAL(filled));
        }
    }
    if (*taken > MOST_FAMILY_BYTES) {
        error_write(why, "their ConfigMaps are too large");
        return LOOKUP_UNKNOWN;
    }
    *out = STEAL(whole);
    return LOOKUP_FOUND;
}

static enum lookup_status list(void *context, const struct list_query *query, json_object **out,
                               struct error *why)
{
    struct reading *reading = context;
    struct live live = live_of(reading);

    if (text_equal(query->term, TERM_OF_NONE)) {
        *out = is_listed(reading, kind_of_child_named(query->collection.kind)) ? doc_array_new()
                                                                               : NULL;
        error_write(why, "it is not listed");
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
    }
    if (query->traits == 0 && (!watches_owners_of(query->collection.group) ||
                               (reading->trusts_no_copy && query->term == NULL))) {
        return note_outcome(reading, live_list(&live, query, out, why));
    }
    if (query->term != NULL) {
        AUTO_FREE char *key = store_term_key_new(query->term);

        table_put(&reading->keys, key, NULL);
    }
    if (query->traits != 0
            ? !are_settled(reading, query->traits, why) || !has_scouted(reading, query->traits, why)
            : !is_readable(reading, &query->collection, why)) {
        return LOOKUP_UNKNOWN;
    }
    if (reading->is_of_owner && (query->traits & (KIND_WORKLOAD | KIND_CHILD)) != 0) {
        return list_family(reading, query, out, why);
    }
    *out = store_list_new(reading->view->store, query);
    return LOOKUP_FOUND;
}

static struct nodes *nodes(void *context)
{
    struct reading *reading = context;

    table_put(&reading->keys, STORE_NODES_KEY, NULL);
    return cluster_watch_nodes(reading->view->cache, reading->view->store);
}

static struct node_selection select_nodes(void *context, const struct needs *needs)
{
    struct reading *reading = context;
    struct node_selection selection =
        nodes_select(cluster_watch_nodes(reading->view->cache, reading->view->store), needs);
    if (!reading->trusts_no_copy) {
        table_put(&reading->keys, node_readers_note(reading->view->node_readers, needs, &selection),
                  NULL);
    }
    reading->has_selected_nodes = true;
    return selection;
}

const struct lookup_source reading_source = {get, list, nodes, select_nodes};

enum lookup_status reading_get_owner(struct reading *reading, const struct object_key *key,
                                     json_object **out)
{
    const struct controller_view *view = reading->view;
    AUTO_FREE char *name = key_print(key);
    AUTO_JSON json_object *record = doc_parse_printed(state_get(view->state, name));
    AUTO_LOOKUP struct lookup lookup = {&reading_source, .context = reading};
    struct object_key kind = {key->group, doc_string_at(record, VERSION_KEY), .kind = key->kind};
    struct stored stored;
    struct error ignored;

    /* With all its children gone, nothing else leads to its kind. */
    if (record != NULL) {
        is_readable(reading, &kind, &ignored);
    }
    enum lookup_status status = reading_get_stored(view, key, &stored);
    *out = stored.object;
    if (status != LOOKUP_FOUND || stored.is_whole) {
        return status == LOOKUP_UNKNOWN && record == NULL ? LOOKUP_ABSENT : status;
    }
    AUTO_FREE char *term = scout_own_term_new(name);
    AUTO_JSON json_object *outlines =
        store_list_new(view->store, &(struct list_query){.term = term});
    const json_object *outline = doc_item(outlines, 0);
    AUTO_JSON json_object *children =
        outline != NULL ? index_children_new(&lookup, outline, 1) : NULL;

    if (outline == NULL || reading->is_early ||
        (record == NULL && doc_is_empty(children) &&
         !ties_are_shown(&lookup, doc_at(outline, OUTLINE_TERMS)))) {
        return LOOKUP_FOUND;
    }
    return fill(reading, outline, out, &ignored);
}
