#include "kube/cache.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "kube/informer.h"

enum {
    STALLED_MS = 3000,
    MOST_COPIED_KINDS = 32,
    COPIES_WATCH_S = 10,    /* bounds how long a dead connection is believed */
    COPIES_PAGE_ITEMS = 20, /* owners can be large, and several kinds may be listed at once */
};

struct collection {
    struct cache *cache;
    char *key;
    char *version;
    enum following following;
    const char *if_unread;
    struct informer *informer;

    /* The cache's lock guards these. */
    struct cache_state state;
    struct error why;
    int64_t stalls_at_ms;
    int64_t listed_us;        /* when its last list began */
    int64_t changed_us;       /* a live read that began before then may be out of date */
    uint64_t watched_version; /* the highest resourceVersion that the watch has reported */
    uint64_t read_version;    /* and that a live read has */
    bool has_ended;
};

struct cache {
    struct kube_client *client;
    struct store *store;
    struct changes *changes;
    pthread_mutex_t lock;
    struct table collections;
    bool is_cancelled;
};

static void collection_free(void *value)
{
    struct collection *collection = value;

    informer_free(collection->informer);
    free(collection->key);
    free(collection->version);
    free(collection);
}

struct cache *cache_new(struct kube_client *client, struct store *store, struct changes *changes)
{
    struct cache *cache = memory_new(sizeof *cache);

    *cache = (struct cache){client, store, changes, .collections.free_value = collection_free};
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void cache_cancel(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->is_cancelled = true;
    TABLE_EACH (row, &cache->collections) {
        informer_stop(((struct collection *)row.value)->informer);
    }
    pthread_mutex_unlock(&cache->lock);
    kube_client_cancel(cache->client);
}

void cache_free(struct cache *cache)
{
    table_done(&cache->collections);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

/* Within a kind they rise. One that is no number, as an aggregated API may give, is never reached.
 */
static void raise_version(uint64_t *highest, const json_object *object, uint64_t if_no_number)
{
    uint64_t version = object_version(object) > 0 ? (uint64_t)object_version(object) : if_no_number;

    *highest = version > *highest ? version : *highest;
}

static bool tells_all_changes(const struct collection *collection)
{
    return collection->following == FOLLOW_CHANGES || collection->following == FOLLOW_INDEXED;
}

/* Without it, a write to fields that no rule reads is no change. Repair reads it live. */
static void drop_version(json_object *object)
{
    if (doc_object_at(object, "metadata") != NULL) {
        json_object_object_del(doc_at(object, "metadata"), "resourceVersion");
    }
}

static void object_changed(void *context, json_object *object, bool deleted)
{
    struct collection *collection = context;
    struct cache *cache = collection->cache;
    enum following following = collection->following;
    AUTO_FREE char *key = key_print_of(object);

    pthread_mutex_lock(&cache->lock);
    collection->changed_us = clock_now_us();
    collection->stalls_at_ms = clock_now_ms() + STALLED_MS;
    raise_version(&collection->watched_version, object, 0);
    pthread_mutex_unlock(&cache->lock);
    if (!nodes_hold(key) && !tells_all_changes(collection)) {
        drop_version(object);
    }
    if (deleted || following == FOLLOW_CHANGES) {
        store_remove(cache->store, key);
    } else if (store_put(cache->store, object,
                         following == FOLLOW_WHOLE    ? KEEP_WHOLE
                         : following == FOLLOW_COPIES ? KEEP_NOTHING
                                                      : KEEP_OUTLINE) ||
               !tells_all_changes(collection)) {
        return;
    }
    changes_note(cache->changes, key,
                 deleted ? NULL : doc_string_at(object, "metadata", "resourceVersion"));
}

/* `why` is NULL if it works. */
static void set_failure(struct collection *collection, bool is_forbidden, const char *why)
{
    struct cache_state *state = &collection->state;

    if (why != NULL) {
        error_write(&collection->why, "%s", why);
    }
    if (why == NULL && state->is_failing) {
        log_info("watching again", "collection", collection->key);
    } else if (why != NULL && (!state->is_failing || is_forbidden > state->is_forbidden)) {
        AUTO_FREE char *message =
            collection->if_unread != NULL && !state->is_readable
                ? text_format("%s not %s", is_forbidden ? "may" : "could", collection->if_unread)
                : NULL;

        log_warn(text_or(message, "cannot watch"), "collection", collection->key, "cause", why);
    }
    state->is_failing = why != NULL;
    state->is_forbidden = is_forbidden;
    state->is_starting = false;
}

static void informer_moved(void *context, enum informer_state move, const char *why)
{
    struct collection *collection = context;
    struct cache *cache = collection->cache;
    AUTO_FREE char *text = text_copy(collection->key);
    struct object_key key = key_split(text);
    bool has_none = move == INFORMER_NO_KIND || move == INFORMER_ENDED;
    bool is_listed = has_none || move == INFORMER_SYNCED;

    pthread_mutex_lock(&cache->lock);
    struct cache_state before = collection->state;
    if (move == INFORMER_LISTING || has_none) {
        collection->listed_us = clock_now_us();
        collection->watched_version = 0;
        collection->read_version = 0;
    }
    if (is_listed && !cache->is_cancelled) {
        collection->changed_us = clock_now_us();
        collection->state.listed_us = collection->listed_us;
        store_remove_older(cache->store, &key,
                           collection->following == FOLLOW_CHANGES ? INT64_MAX
                                                                   : collection->listed_us);
    }
    if (is_listed || move == INFORMER_FORBIDDEN) {
        collection->state.is_readable = is_listed;
        collection->state.is_served = !has_none;
    }
    if (move == INFORMER_FORBIDDEN || move == INFORMER_FAILING) {
        set_failure(collection, move == INFORMER_FORBIDDEN, why);
    } else if (move != INFORMER_LISTING && move != INFORMER_ENDED) {
        set_failure(collection, false, NULL);
    }
    /* Should the kind come back, the first live read that finds an object follows it again. */
    if (move == INFORMER_NO_KIND && collection->following == FOLLOW_COPIES) {
        informer_stop(collection->informer);
    }
    collection->has_ended = move == INFORMER_ENDED;
    if (before.is_readable != collection->state.is_readable || collection->has_ended ||
        before.is_forbidden != collection->state.is_forbidden ||
        (move == INFORMER_SYNCED && tells_all_changes(collection))) {
        changes_note(cache->changes, collection->key, NULL);
    }
    pthread_mutex_unlock(&cache->lock);
}

/* The rest of this file's static functions need the lock. */
static struct collection *find(struct cache *cache, const char *key)
{
    struct collection *collection = table_get(&cache->collections, key);

    if (collection != NULL && collection->has_ended) {
        table_remove(&cache->collections, key);
        return NULL;
    }
    return collection;
}

static struct cache_state state_of(struct collection *collection)
{
    if (collection == NULL) {
        return (struct cache_state){0};
    }
    /* The informer's thread is the one that waits, so whoever asks has to notice. */
    if (collection->state.is_starting && clock_now_ms() >= collection->stalls_at_ms) {
        set_failure(collection, false, "the list has stalled");
    }
    collection->state.is_current = collection->following == FOLLOW_COPIES &&
                                   collection->watched_version >= collection->read_version &&
                                   informer_is_current(collection->informer);
    return collection->state;
}

static struct cache_health take_census(struct cache *cache)
{
    struct cache_health health = {0};

    TABLE_EACH (row, &cache->collections) {
        struct collection *collection = find(cache, row.key);
        struct cache_state state = state_of(collection);

        *(state.is_forbidden ? &health.forbidden : &health.failing) += state.is_failing;
        health.copied += collection != NULL && collection->following == FOLLOW_COPIES;
        health.current += state.is_current;
    }
    return health;
}

static struct collection *start(struct cache *cache, const struct followed *followed,
                                const char *key)
{
    static const struct shape identity[] = {
        {"name", NULL}, {"namespace", NULL}, {"resourceVersion", NULL}, {0}};
    static const struct shape only_identity[] = {{"metadata", identity}, {0}};
    struct collection *collection = memory_new(sizeof *collection);
    bool copies = followed->following == FOLLOW_COPIES;

    *collection = (struct collection){
        cache,
        text_copy(key),
        text_copy(followed->collection.version),
        followed->following,
        followed->if_unread,
        .state = {.is_followed = true, .is_starting = followed->is_awaited},
        .why = {"it has not been listed yet"},
        .stalls_at_ms = clock_now_ms() + STALLED_MS,
    };
    collection->informer = informer_start(&(struct informer_options){
        .client = cache->client,
        .ref = followed->collection,
        .shape = followed->following == FOLLOW_CHANGES ? only_identity : followed->shape,
        .changes_only = followed->following == FOLLOW_CHANGES,
        .changed = object_changed,
        .moved = informer_moved,
        .context = collection,
        .page_items = copies ? COPIES_PAGE_ITEMS : followed->page_items,
        .watch_seconds = copies ? COPIES_WATCH_S : 0,
        .label_selector = followed->label_selector,
        .may_lag = followed->may_lag,
    });
    table_put(&cache->collections, key, collection);
    return collection;
}

bool cache_is_coming(struct cache_state state)
{
    return state.is_followed && !state.is_readable && !state.is_forbidden;
}

struct cache_state cache_follow(struct cache *cache, const struct followed *followed)
{
    AUTO_FREE char *key = key_print(&followed->collection);

    pthread_mutex_lock(&cache->lock);
    struct collection *collection = find(cache, key);
    if (collection == NULL && !cache->is_cancelled &&
        (followed->following != FOLLOW_COPIES || take_census(cache).copied < MOST_COPIED_KINDS)) {
        collection = start(cache, followed, key);
    }
    struct cache_state state = state_of(collection);
    pthread_mutex_unlock(&cache->lock);
    return state;
}

bool cache_follow_changes(struct cache *cache, const struct object_key *collection)
{
    struct cache_state state =
        cache_follow(cache, &(struct followed){*collection, .following = FOLLOW_CHANGES});

    return state.is_readable && !state.is_failing;
}

struct cache_state cache_state(struct cache *cache, const char *key, struct error *why)
{
    pthread_mutex_lock(&cache->lock);
    struct collection *collection = find(cache, key);
    struct cache_state state = state_of(collection);
    if (why != NULL && !state.is_readable) {
        error_write(why, "%s", collection != NULL ? collection->why.message : "it is not watched");
    }
    if (why != NULL && collection != NULL && (state.is_failing || !state.is_served)) {
        informer_hurry(collection->informer);
    }
    pthread_mutex_unlock(&cache->lock);
    return state;
}

void cache_retire(struct cache *cache, bool (*is_wanted)(const void *context, const char *key),
                  const void *context)
{
    pthread_mutex_lock(&cache->lock);
    TABLE_EACH (row, &cache->collections) {
        const struct collection *collection = find(cache, row.key);

        if (collection != NULL && collection->following == FOLLOW_OUTLINES &&
            !is_wanted(context, collection->key)) {
            informer_stop(collection->informer);
        }
    }
    pthread_mutex_unlock(&cache->lock);
}

/* `object` is NULL if it does not exist. */
static void keep(struct collection *collection, struct object_key key, json_object *object,
                 int64_t read_us)
{
    if (collection->following == FOLLOW_COPIES && object != NULL) {
        raise_version(&collection->read_version, object, UINT64_MAX);
    }
    struct cache_state state = state_of(collection);
    bool will_tell = collection->following == FOLLOW_COPIES
                         ? state.is_current && object != NULL
                         : tells_all_changes(collection) && state.is_readable;

    /* As the watch would have put it: a query does not say whether its kind has namespaces. */
    if (!tells_all_changes(collection)) {
        key.namespace = object_namespace(object);
        drop_version(object);
    } else if (collection->following == FOLLOW_INDEXED && object != NULL) {
        doc_set_string(object, "apiVersion", key.version);
        doc_set_string(object, "kind", key.kind);
    }
    store_put_copy(collection->cache->store, &key, object, read_us,
                   will_tell && collection->changed_us < read_us);
}

enum lookup_status cache_get_live(struct cache *cache, const char *key, const struct live *live,
                                  const struct object_query *query, json_object **out,
                                  struct error *why)
{
    int64_t read_us = clock_now_us();
    enum lookup_status status = live_get(live, query, out, why);

    pthread_mutex_lock(&cache->lock);
    struct collection *collection = find(cache, key);
    if (status != LOOKUP_UNKNOWN && collection != NULL &&
        text_equal(collection->version, query->key.version)) {
        keep(collection, query->key, status == LOOKUP_FOUND ? *out : NULL, read_us);
    }
    pthread_mutex_unlock(&cache->lock);
    return status;
}

struct cache_health cache_health(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct cache_health health = take_census(cache);
    pthread_mutex_unlock(&cache->lock);
    return health;
}
