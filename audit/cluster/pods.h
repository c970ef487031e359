/* The pods that one audit asks for. The API server goes through a whole namespace to answer for one
 * workload, so a namespace that is asked about often is listed once instead. */
#pragma once

#include "base/phrasebook.h"
#include "base/table.h"
#include "kube/client.h"
#include "model/lookup.h"

/* A namespace is listed when it is asked about once more than this. */
#define MOST_SINGLE_POD_LISTS 3

/* Set the first two, and leave the rest zero. It must then stay in place. */
struct cluster_pods {
    struct kube_client *client;
    int64_t timeout_ms;
    struct table namespaces;
    struct phrasebook phrases;
};

void cluster_pods_done(struct cluster_pods *pods);

/* A new list for a key of policy/pods.h, or NULL if the API server is to be asked. */
json_object *cluster_pods_find_new(struct cluster_pods *pods, const struct lookup_key *key);
