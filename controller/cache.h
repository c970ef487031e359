/* The controller's copy of the cluster, as text, and the set of keys that have changed. Informers
 * fill it from their threads; one other thread makes all these calls. Keys are printed lookup keys.
 * The key of a collection, which has no name, changes whenever it becomes readable, unreadable or
 * forbidden.
 */
#pragma once

#include "base/table.h"
#include "kube/client.h"
#include "model/lookup.h"

struct cache;

/* Counts of the kinds that are followed and cannot be read. */
struct cache_health {
    size_t forbidden;
    size_t failing;
};

struct cache *cache_new(struct kube_client *client);

/* Stops the informers, and cancels the client for everyone. */
void cache_cancel(struct cache *cache);

/* Call cache_cancel first. */
void cache_free(struct cache *cache);
DEFINE_CLEANUP(cache)

/* Starts to follow a kind in all namespaces, unless that is done already. */
void cache_follow(struct cache *cache, const struct lookup_key *kind, const struct shape *shape);
bool cache_follows(struct cache *cache, const struct lookup_key *kind);

/* Stops following each kind of owner whose key is not among those that are read. A later call frees
 * what is left of it, so none waits for a thread. */
void cache_retire_unread(struct cache *cache, const struct table *read);

/* For kinds that are too many or too secret to keep: makes the object's changes show up among the
 * changed keys. It follows the kind everywhere, or with `only_there` in the key's namespace. False
 * while that watch does not work. */
bool cache_expect(struct cache *cache, const struct lookup_key *key, bool only_there);
void cache_stop_expecting(struct cache *cache, const struct lookup_key *key, bool only_there);

/* The resourceVersion of an expected object's last change; NULL if it is deleted or unknown. */
char *cache_expected_version(struct cache *cache, const struct lookup_key *key, bool only_there);

/* On LOOKUP_FOUND *out is a new tree, or NULL for an object that was released or an owner that
 * there was no room for. With no name in the key it is the list of accepted objects. In that list
 * and in the index, such an owner has only its identity, ownerReferences and deletionTimestamp. The
 * kind must be followed. */
enum lookup_status cache_get(struct cache *cache, const struct lookup_key *key, json_object **out,
                             struct error *why);

/* A new list of the objects that have the term of an index_key, of all kinds that are followed. */
json_object *cache_indexed_new(struct cache *cache, const struct lookup_key *key);

/* False while a kind that is followed has yet to be listed, or refused. */
bool cache_has_settled(struct cache *cache, const struct lookup_key *kind);

/* Whether the API server's last answer for a kind that is followed was no. */
bool cache_is_forbidden(struct cache *cache, const struct lookup_key *kind);

/* The first object of the kind that the key accepts, or NULL. */
json_object *cache_find(struct cache *cache, const struct lookup_key *key);

/* When the object last changed here, by clock_now_us(). */
int64_t cache_changed_us(struct cache *cache, const struct lookup_key *key);

/* Frees an object's text until it changes again, unless the index has it. */
void cache_release(struct cache *cache, const struct lookup_key *key);

/* Waits for a change, cache_wake or the deadline. Moves the changed keys into an empty table. */
void cache_take_changes(struct cache *cache, int64_t deadline_ms, struct table *out);

/* Any thread may call these. */
void cache_note_change(struct cache *cache,
                       const char *key); /* of something that is kept elsewhere */
void cache_wake(struct cache *cache);
struct cache_health cache_health(struct cache *cache);
