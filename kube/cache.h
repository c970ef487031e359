/* A store, and the informers that fill it. Any thread may call these. */
#pragma once

#include "kube/informer.h"
#include "kube/live.h"

/* Others may use the first three. */
struct cache {
    struct kube_client *client;
    struct store *store;
    struct changes *changes; /* may be NULL */
    pthread_mutex_t lock;    /* guards the rest */
    struct table informers;  /* by the key of their collection */
    bool is_stopped;
};

/* Borrows the client. */
struct cache *cache_new(struct kube_client *client, struct store_options options);

/* After the first, no informer reports a failure. The second also cancels the client for everyone.
 */
void cache_stop(struct cache *cache);
void cache_free(struct cache *cache);
DEFINE_CLEANUP(cache)

/* Starts to follow it, unless that is done already in any way. Only so many kinds get
 * FOLLOW_COPIES. */
struct watch_state cache_follow(struct cache *cache, const struct followed *followed);

/* With FOLLOW_CHANGES. Returns whether they are being seen. */
bool cache_follow_changes(struct cache *cache, const struct object_key *collection);

/* The one in which that object is followed. */
struct object_key cache_collection_of(const struct object_key *key);

/* As informer_state, of the key's collection. */
struct watch_state cache_state(struct cache *cache, const struct object_key *key,
                               struct error *why);

/* One of `kinds` with any of the traits whose first list is still to come, or NULL. */
const struct kind *cache_coming_kind(struct cache *cache, unsigned traits);

/* Stops each FOLLOW_OUTLINES whose printed key is not wanted. */
void cache_retire(struct cache *cache, bool (*is_wanted)(const void *context, const char *key),
                  const void *context);

/* Reads live, and keeps a copy if a watch will tell when that is out of date. */
enum lookup_status cache_get_live(struct cache *cache, const struct live *live,
                                  const struct object_query *query, json_object **out,
                                  struct error *why);

/* Counts of the collections that are followed. */
struct cache_health {
    size_t forbidden;
    size_t failing; /* for another reason */
    size_t starting;
    size_t copied; /* FOLLOW_COPIES */
    size_t current;
};

struct cache_health cache_health(struct cache *cache);
