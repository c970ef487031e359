#include "kube/cache.h"

#include <stdlib.h>

enum {
    MOST_COPIED_KINDS = 32
};

static void free_informer(void *informer)
{
    informer_free(informer);
}

struct cache *cache_new(struct kube_client *client, struct store_options options)
{
    struct cache *cache = memory_new(sizeof *cache);

    *cache = (struct cache){client, store_new(options), options.changes, PTHREAD_MUTEX_INITIALIZER,
                            .informers.free_value = free_informer};
    return cache;
}

void cache_stop(struct cache *cache)
{
    AUTO_LOCK(&cache->lock);
    cache->is_stopped = true;
    TABLE_EACH (row, &cache->informers) {
        informer_stop(row.value, false);
    }
}

void cache_free(struct cache *cache)
{
    if (cache != NULL) {
        cache_stop(cache);
        kube_client_cancel(cache->client);
        table_done(&cache->informers);
        store_free(cache->store);
        free(cache);
    }
}

/* This and the next need the lock. */
static struct informer *find(struct cache *cache, const char *key)
{
    struct informer *informer = table_get(&cache->informers, key);

    if (informer != NULL && informer_state(informer, NULL).has_ended) {
        table_remove(&cache->informers, key);
        return NULL;
    }
    return informer;
}

static struct cache_health take_census(struct cache *cache)
{
    struct cache_health health = {0};

    TABLE_EACH (row, &cache->informers) {
        if (find(cache, row.key) != NULL) {
            struct watch_state state = informer_state(row.value, NULL);

            *(state.is_forbidden ? &health.forbidden : &health.failing) += state.is_failing;
            health.starting += state.is_starting;
            health.copied += state.following == FOLLOW_COPIES;
            health.current += state.is_current;
        }
    }
    return health;
}

struct watch_state cache_follow(struct cache *cache, const struct followed *followed)
{
    AUTO_FREE char *key = key_print(&followed->collection);

    AUTO_LOCK(&cache->lock);
    struct informer *informer = find(cache, key);
    if (informer == NULL && !cache->is_stopped &&
        (followed->following != FOLLOW_COPIES || take_census(cache).copied < MOST_COPIED_KINDS)) {
        informer = informer_start(cache->client, cache->store, cache->changes, followed);
        table_put(&cache->informers, key, informer);
    }
    return informer != NULL ? informer_state(informer, NULL) : (struct watch_state){0};
}

bool cache_follow_changes(struct cache *cache, const struct object_key *collection)
{
    struct watch_state state =
        cache_follow(cache, &(struct followed){*collection, .following = FOLLOW_CHANGES});

    return state.is_readable && !state.is_failing;
}

struct object_key cache_collection_of(const struct object_key *key)
{
    /* The right to watch Secrets is granted namespace by namespace. */
    return (struct object_key){key->group, key->version, key->kind,
                               .namespace = key_is_of(key, "", "Secret") ? key->namespace : NULL};
}

/* Needs the lock. */
static struct informer *find_for(struct cache *cache, const struct object_key *key)
{
    struct object_key collection = cache_collection_of(key);
    AUTO_FREE char *printed = key_print(&collection);

    return find(cache, printed);
}

struct watch_state cache_state(struct cache *cache, const struct object_key *key, struct error *why)
{
    AUTO_LOCK(&cache->lock);
    struct informer *informer = find_for(cache, key);

    if (informer == NULL && why != NULL) {
        error_write(why, "it is not watched");
    }
    return informer != NULL ? informer_state(informer, why) : (struct watch_state){0};
}

const struct kind *cache_coming_kind(struct cache *cache, unsigned traits)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct object_key all = kind_key(kind, NULL, NULL);

        if ((kind->traits & traits) != 0 && cache_state(cache, &all, NULL).is_coming) {
            return kind;
        }
    }
    return NULL;
}

void cache_retire(struct cache *cache, bool (*is_wanted)(const void *context, const char *key),
                  const void *context)
{
    AUTO_LOCK(&cache->lock);
    TABLE_EACH (row, &cache->informers) {
        if (find(cache, row.key) != NULL && !cache->is_stopped &&
            informer_state(row.value, NULL).following == FOLLOW_OUTLINES &&
            !is_wanted(context, row.key)) {
            informer_stop(row.value, true);
        }
    }
}

enum lookup_status cache_get_live(struct cache *cache, const struct live *live,
                                  const struct object_query *query, json_object **out,
                                  struct error *why)
{
    int64_t read_us = clock_now_us();
    enum lookup_status status = live_get(live, query, out, why);

    AUTO_LOCK(&cache->lock);
    struct informer *informer = find_for(cache, &query->key);
    if (status != LOOKUP_UNKNOWN && informer != NULL) {
        informer_keep(informer, query->key, status == LOOKUP_FOUND ? *out : NULL, read_us);
    }
    return status;
}

struct cache_health cache_health(struct cache *cache)
{
    AUTO_LOCK(&cache->lock);
    return take_census(cache);
}
