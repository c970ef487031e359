/* The source of an audit's lookups. It lists each kind once into a store, and where it may not
 * list, gets each object once. */
#pragma once

#include "policy/config/config.h"
#include "state/state.h"
#include "store/store.h"

/* The API server goes through a whole namespace to answer for one workload's pods, though in its
 * cache and over 100 times as fast as it lists them. One that is asked about more often is listed
 * instead. */
#define MOST_SINGLE_POD_LISTS 64

/* What came of the one attempt to list a collection. */
struct outcome {
    bool is_listed;
    bool is_denied; /* it is forbidden or not served, and so would fail again */
    struct error why;
};

/* Set the first five, call listings_init, and do not move it. */
struct listings {
    const struct config *config;
    struct kube_client *client;
    const char *namespace; /* NULL for all */
    int64_t timeout_ms;
    const struct state *state;
    bool is_narrow; /* it lists nothing outside the namespace, and no roles */
    struct store *store;
    struct table outcomes;  /* by collection */
    bool was_denied;        /* any of those that are not listed */
    struct store *children; /* of child_kinds, apart from the pods that workloads are asked for */
    struct table child_outcomes; /* by the name of the kind */
    json_object *served;         /* see kube_custom_kinds; NULL until it is needed */
    struct table owners;         /* the keys of those in the store */
    size_t outcomes_followed;    /* how many there were when the leads were last followed */
    unsigned listed_traits;      /* the kinds that have any of them are listed */
    json_object *pod_questions;  /* by namespace, how many there have been */
    struct lookup single_reads;
    char *failure; /* the first in looking for owners and children, which no finding would show */
};

void listings_init(struct listings *listings);
void listings_done(struct listings *listings);

/* Brings a collection into the store, unless that was tried already. */
const struct outcome *listings_add(struct listings *listings, const struct object_key *collection);

/* Brings in all the owners that can be found, and their children. False if workloads cannot be
 * listed. */
bool listings_add_families(struct listings *listings);

/* Lists them when they are first asked for. NULL if that fails. */
struct nodes *listings_nodes(struct listings *listings, struct error *why);

/* Its context is a struct listings. */
extern const struct lookup_source listings_source;
