/* A lookup for one audit of a cluster. It lists each kind once, and where it may not list, gets
 * each object once. */
#pragma once

#include "audit/cluster/pods.h"
#include "audit/inventory.h"
#include "kube/client.h"
#include "policy/fields.h"

struct cluster_owners {
    struct kube_client *client;
    const char *namespace; /* NULL for all */
    int64_t timeout_ms;
    const struct fields *fields;
    struct inventory objects;
    json_object *listed;      /* by kind and namespace: true, or why the list could not be read */
    json_object *owner_kinds; /* a reference to one owner of each kind that listed objects name */
    size_t owner_kinds_listed;
    struct cluster_pods pods;
    struct lookup_memo memo; /* of other reads */
};

struct cluster_owners cluster_owners_empty(struct kube_client *client, const char *namespace,
                                           int64_t timeout_ms, const struct fields *fields);
void cluster_owners_done(struct cluster_owners *owners);

/* Brings a kind that rules judge into the inventory, for the audited namespace or more. */
bool cluster_owners_list(struct cluster_owners *owners, const struct kind *kind, struct error *err);

/* The context is a struct cluster_owners. */
enum lookup_status cluster_owners_get(void *context, const struct lookup_key *key,
                                      json_object **out, struct error *why);
