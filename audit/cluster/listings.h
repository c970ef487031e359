/* The source of an audit's lookups. It lists each kind once into a store, and where it may not
 * list, gets each object once. */
#pragma once

#include "policy/config/config.h"
#include "state/state.h"
#include "store/store.h"

/* The API server goes through a whole namespace to answer for one workload's pods, so one that is
 * asked about more often than this is listed once instead. */
#define MOST_SINGLE_POD_LISTS 3

/* Set the first five, call listings_init, and do not move it. */
struct listings {
    const struct config *config;
    struct kube_client *client;
    const char *namespace; /* NULL for all */
    int64_t timeout_ms;
    const struct state *state;
    struct store *store;
    json_object *outcomes;    /* by collection: true, or why it could not be listed */
    struct table denied;      /* those of them that are forbidden, or not served */
    json_object *owner_kinds; /* the apiVersion of each kind of owner that listed objects name */
    size_t owner_kinds_listed;
    json_object *pod_questions; /* by namespace, how many there have been */
    struct lookup single_reads;
};

void listings_init(struct listings *listings);
void listings_done(struct listings *listings);

/* Brings a collection into the store, unless that was tried already. */
bool listings_add(struct listings *listings, const struct object_key *collection,
                  struct error *err);

/* Whether that failed because it is forbidden or not served, and so would fail again. */
bool listings_is_denied(const struct listings *listings, const struct object_key *collection);

/* Lists them when they are first asked for. NULL if that fails. */
struct nodes *listings_nodes(struct listings *listings, struct error *why);

/* Its context is a struct listings. */
extern const struct lookup_source listings_source;
