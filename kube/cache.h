/* Keeps kinds in the store up to date, with an informer for each. While the API server is away,
 * what was last seen still stands. Any thread may call these. */
#pragma once

#include "kube/live.h"
#include "store/store.h"

enum following {
    FOLLOW_WHOLE,
    FOLLOW_OUTLINES, /* every object, and whole as far as there is room */
    /* As many as there is room for, with a watch that is soon known to be dead. It ends if the kind
     * goes, and only so many kinds are followed so. */
    FOLLOW_COPIES,
    /* For kinds that are too many or too secret to list: only what was read live is kept, until it
     * changes. */
    FOLLOW_CHANGES,
    FOLLOW_INDEXED, /* outlines of those that the store needs, and changes of the rest */
};

struct followed {
    struct object_key collection;
    enum following following;
    bool is_awaited; /* its first list holds up the start */
    const struct shape *shape;
    const char *if_unread; /* for the log, after "may not" or "could not"; or NULL */
    const char *label_selector;
    int page_items; /* 0 for the usual number */
    bool may_lag;   /* as in struct kube_list */
};

struct cache;

/* Borrows all three. `changes` may be NULL. */
struct cache *cache_new(struct kube_client *client, struct store *store, struct changes *changes);

/* Stops the informers, and cancels the client for everyone. Call it before cache_free. */
void cache_cancel(struct cache *cache);
void cache_free(struct cache *cache);
DEFINE_CLEANUP(cache)

struct cache_state {
    bool is_followed;
    bool is_served;
    bool is_readable;  /* it has been listed, or is known not to be served */
    bool is_failing;   /* so changes may go unseen */
    bool is_forbidden; /* that is why */
    bool is_starting;  /* its first list is still coming in, and has neither stalled nor failed */
    bool is_current;   /* for FOLLOW_COPIES: nothing shows its watch to be dead or behind */
    int64_t listed_us; /* the store has all changes from before then, by clock_now_us() */
};

/* Whether its first list is still to come. */
bool cache_is_coming(struct cache_state state);

/* Starts to follow it, unless that is done already in any way. */
struct cache_state cache_follow(struct cache *cache, const struct followed *followed);

/* With FOLLOW_CHANGES. Returns whether they are being seen. */
bool cache_follow_changes(struct cache *cache, const struct object_key *collection);

/* Takes a collection's printed key. `why`, unless NULL, gets the cause if it is not readable. Such
 * a caller has just met a reference to the kind, so a pause after a failure is cut short. */
struct cache_state cache_state(struct cache *cache, const char *key, struct error *why);

/* Stops each FOLLOW_OUTLINES whose key is not wanted. */
void cache_retire(struct cache *cache, bool (*is_wanted)(const void *context, const char *key),
                  const void *context);

/* Reads live, and keeps a copy if the watch of `key` will tell when that is out of date.
 */
enum lookup_status cache_get_live(struct cache *cache, const char *key, const struct live *live,
                                  const struct object_query *query, json_object **out,
                                  struct error *why);

/* Counts of the collections that are followed. */
struct cache_health {
    size_t forbidden;
    size_t failing; /* for another reason */
    size_t copied;  /* FOLLOW_COPIES */
    size_t current; /* of those */
};

struct cache_health cache_health(struct cache *cache);
