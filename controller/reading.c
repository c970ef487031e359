#include "controller/reading.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json/skim.h"
#include "controller/node_readers.h"
#include "kube/cluster_watch.h"
#include "model/leaves.h"
#include "policy/fields.h"
#include "policy/index.h"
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
    lookup_done(&reading->lookup);
    table_done(&reading->keys);
}

static bool watches_owners_of(const char *group)
{
    /* These are asked for seldom, and are many or large, so they are read one at a time. */
    return !text_is_empty(group) && !text_equal(group, OLM_GROUP);
}

static void note(struct reading *reading, struct object_key key)
{
    AUTO_FREE char *text = key_print(&key);

    table_put(&reading->keys, text, NULL);
}

/* Of most kinds of owner, the controller may only list and watch, and so reads `by_list`. */
static struct live live_of(const struct reading *reading, bool by_list)
{
    return (struct live){reading->context->client, fields_for_audited_owner, kube_deadline_ms(),
                         .gets_by_list = by_list};
}

static enum lookup_status note_outcome(struct reading *reading, enum lookup_status status)
{
    reading->failed |= status == LOOKUP_UNKNOWN;
    return status;
}

static struct cache *cache_of(const struct reading *reading, const struct kind *kind)
{
    return kind != NULL && kind_is(kind, KIND_CHILD) ? reading->context->scout.children
                                                     : reading->context->cache;
}

/* Reads live what the cache of that kind lacks, and offers it a copy. `kind` may be NULL. */
static enum lookup_status fetch(struct reading *reading, const struct kind *kind,
                                struct object_query query, bool by_list, json_object **out,
                                struct error *why)
{
    struct live live = live_of(reading, by_list);

    query.shape = kind != NULL ? scout_child_shape(kind) : query.shape;
    return note_outcome(reading, cache_get_live(cache_of(reading, kind), &live, &query, out, why));
}

/* Of a kind that is too many or too secret to list, or one that kube/cluster_watch.h keeps. */
static enum lookup_status get_copy(struct reading *reading, const struct object_query *query,
                                   json_object **out, struct error *why)
{
    const struct object_key *key = &query->key;
    const struct kind *child =
        key_is_of(key, "", "ConfigMap") ? kind_of_child_named(key->kind) : NULL;
    struct cache *cache = cache_of(reading, child);
    struct watch_state state =
        child != NULL ? scout_follow_child(&reading->context->scout, child)
                      : cache_follow(cache, &(struct followed){cache_collection_of(key),
                                                               .following = FOLLOW_CHANGES});
    AUTO_STORED struct stored stored = store_get(cache->store, key);
    int64_t current_us = stored.read_us > state.listed_us ? stored.read_us : state.listed_us;

    note(reading, cache_collection_of(key));
    note(reading, *key);
    if (stored.is_whole &&
        ((state.is_readable && !state.is_failing) || query->age == AGE_AT_HAND) &&
        (query->age >= AGE_RECENT || current_us > reading->subject_put_us)) {
        *out = STEAL(stored.object);
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    if (query->age == AGE_AT_HAND && !cache_state(cache, key, why).is_readable) {
        return LOOKUP_UNKNOWN;
    }
    return fetch(reading, child, *query, false, out, why);
}

static enum lookup_status get_schema(struct reading *reading, const struct object_query *query,
                                     json_object **out, struct error *why)
{
    AUTO_FREE char *name = NULL;
    struct live live = live_of(reading, false);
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

enum lookup_status reading_get_stored(struct cache *cache, const struct object_key *key,
                                      struct stored *out)
{
    struct watch_state state = cache_state(cache, key, NULL);

    *out =
        state.is_readable || !state.is_failing ? store_get(cache->store, key) : (struct stored){0};
    return out->is_known ? LOOKUP_FOUND : state.is_readable ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
}

/* Follows the key's kind from now on. */
static bool is_readable(struct reading *reading, const struct object_key *key, struct error *why)
{
    AUTO_FREE char *kind = key_print_kind(key);

    scout_follow(&reading->context->scout, key);
    table_put(&reading->keys, kind, NULL);
    struct watch_state state = cache_state(reading->context->cache, key, why);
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
    struct object_key found = *key;
    struct stored stored = {0};
    bool was_readable = is_readable(reading, key, why);
    enum lookup_status status = reading_get_stored(reading->context->cache, key, &stored);

    if (status == LOOKUP_UNKNOWN && was_readable) {
        error_write(why, "its watch has just ended");
    }
    *out = stored.object;
    if (status == LOOKUP_FOUND && *out == NULL && kind_find(key->group, key->kind) == NULL) {
        status = fetch(reading, NULL, *query, true, out, why);
    }
    /* Its kind may turn out to be cluster-scoped. */
    found.namespace = object_namespace(*out);
    note(reading, found);
    if (*out == NULL) {
        note(reading, *key);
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
    struct live live = live_of(reading, query->reference != NULL && watches_owners_of(key->group));

    if (key_is_of(key, OWN_GROUP, LINKS_KIND)) {
        note(reading, *key);
        return stored_links_get(&reading->context->state, key, out);
    }
    if (reading->trusts_no_copy) {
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
    const struct kind *coming = cache_coming_kind(reading->context->cache, traits);

    if (coming == NULL) {
        return true;
    }
    note(reading, kind_key(coming, NULL, NULL));
    reading->is_early = true;
    return error_set(why, "%ss have not been listed yet", coming->name);
}

static bool has_scouted(struct reading *reading, unsigned traits, struct error *why)
{
    const struct scout *scout = &reading->context->scout;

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
    bool is_listed = cache_state(cache_of(reading, kind), &all, NULL).is_readable;

    if (!is_listed) {
        note(reading, all);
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
    struct api_version api;
    struct object_key key = key_of_object(outline, &api);

    return fetch(reading, kind_of_child(outline), (struct object_query){.key = key}, true, out,
                 why);
}

/* What the store has of a kind that may no longer be listed is out of date. */
static enum lookup_status list_family(struct reading *reading, const struct list_query *query,
                                      json_object **out, struct error *why)
{
    AUTO_JSON json_object *stored = store_list_new(reading->context->cache->store, query);
    AUTO_JSON json_object *whole = doc_array_new();
    size_t *taken = &reading->family_bytes;
    struct list_query bounded = {
        .term = query->term, .accepts = takes_room, .filter = &taken, .most = query->most};
    AUTO_JSON json_object *children =
        (query->traits & KIND_CHILD) != 0
            ? store_list_new(reading->context->scout.children->store, &bounded)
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
    struct live live = live_of(reading, false);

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
    *out = store_list_new(reading->context->cache->store, query);
    return LOOKUP_FOUND;
}

static struct nodes *nodes(void *context)
{
    struct reading *reading = context;

    table_put(&reading->keys, STORE_NODES_KEY, NULL);
    return cluster_watch_nodes(reading->context->cache);
}

static struct node_selection select_nodes(void *context, const struct needs *needs)
{
    struct reading *reading = context;
    struct node_selection selection =
        nodes_select(cluster_watch_nodes(reading->context->cache), needs);
    if (!reading->trusts_no_copy) {
        table_put(&reading->keys,
                  node_readers_note(&reading->context->node_readers, needs, &selection), NULL);
    }
    reading->has_selected_nodes = true;
    return selection;
}

struct subject reading_subject(struct reading *reading)
{
    static const struct lookup_source source = {get, list, nodes, select_nodes};

    reading->lookup.source = &source;
    reading->lookup.context = reading;
    return (struct subject){.config = reading->context->config,
                            .lookup = &reading->lookup,
                            .now = time(NULL),
                            .secret_key = reading->context->secret_key};
}

enum lookup_status reading_get_owner(struct reading *reading, const struct object_key *key,
                                     json_object **out)
{
    struct controller_context *context = reading->context;
    AUTO_FREE char *name = key_print(key);
    AUTO_JSON json_object *record = skim_tree_new(state_get(&context->state, name));
    struct lookup *lookup = reading_subject(reading).lookup;
    struct object_key kind = {key->group, doc_string_at(record, VERSION_KEY), .kind = key->kind};
    struct stored stored;
    struct error ignored;

    /* With all its children gone, nothing else leads to its kind. */
    if (record != NULL) {
        is_readable(reading, &kind, &ignored);
    }
    enum lookup_status status = reading_get_stored(context->cache, key, &stored);
    *out = stored.object;
    if (status != LOOKUP_FOUND || stored.is_whole) {
        return status == LOOKUP_UNKNOWN && record == NULL ? LOOKUP_ABSENT : status;
    }
    AUTO_FREE char *term = scout_own_term_new(name);
    AUTO_JSON json_object *outlines =
        store_list_new(context->cache->store, &(struct list_query){.term = term});
    const json_object *outline = doc_item(outlines, 0);
    AUTO_JSON json_object *children =
        outline != NULL ? index_children_new(lookup, outline, 1) : NULL;

    if (outline == NULL || reading->is_early ||
        (record == NULL && doc_is_empty(children) &&
         !ties_are_shown(lookup, doc_at(outline, OUTLINE_TERMS)))) {
        return LOOKUP_FOUND;
    }
    return fill(reading, outline, out, &ignored);
}
