/* A lookup for one audit of a cluster. It lists each kind of owner once, and where it may not list,
 * gets each owner once. */
#pragma once

#include "audit/inventory.h"
#include "kube/client.h"

struct cluster_owners {
    struct kube_client *client;
    const char *namespace; /* NULL for all */
    int64_t timeout_ms;
    struct inventory objects;
    json_object *listed;     /* by kind: whether the list could be read */
    struct lookup_memo memo; /* of other reads */
};

struct cluster_owners cluster_owners_empty(struct kube_client *client, const char *namespace,
                                           int64_t timeout_ms);
void cluster_owners_done(struct cluster_owners *owners);

/* The context is a struct cluster_owners. */
enum lookup_status cluster_owners_get(void *context, const struct lookup_key *key,
                                      json_object **out, struct error *why);
