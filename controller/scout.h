/* Follows the kinds of owner that policy/leads.h names, and the kinds of child once there is an
 * owner. A kind with no objects, or that may not be listed, costs a request now and then and no
 * watch. For the loop's thread. */
#pragma once

#include "kube/cache.h"
#include "store/store.h"

/* Changes when `has_owners` or `has_children` becomes true. */
#define SCOUT_KEY OWN_GROUP "/Scout//"

struct scout {
    struct cache *cache;
    /* Apart from the others, which keep some of the same objects in other shapes. */
    struct cache *children;

    bool is_settled;        /* no first list is still to come */
    bool has_owners;        /* that has been so once */
    bool has_children;      /* it is so, and children are followed */
    bool wants_children;    /* there has been an owner */
    bool have_crds_changed; /* since the last discovery */
    json_object *served;
    struct table sought; /* the kinds that it keeps followed */
    struct table idle;   /* those that it found no use in, since it last had all */
    int64_t discovery_ms;
    int64_t rested_ms; /* until then, a change starts no survey */
    int64_t next_ms;
};

/* Borrows the cache. scout_done cancels its client. */
struct scout scout_over(struct cache *cache);
void scout_done(struct scout *scout);

/* For the controller's store: the index's terms, and for an owner one of its own. So there is a key
 * that changes with all of an owner but its status. */
json_object *scout_terms_new(const void *config, const json_object *object);

char *scout_own_term_new(const char *key);

/* Call for each change. Lends the key of the owner that it is a change of, or gives NULL. */
const char *scout_note_change(struct scout *scout, const struct object_key *key);

/* Follows a kind of owner, for as long as some verdict reads its key. */
struct watch_state scout_follow(struct scout *scout, const struct object_key *key);

/* Follows a kind of child for good, into `children`. The ConfigMaps that workloads use come from
 * the same watch. */
struct watch_state scout_follow_child(struct scout *scout, const struct kind *kind);
const struct shape *scout_child_shape(const struct kind *kind);

/* Does nothing before `next_ms`. */
void scout_survey(struct scout *scout);
