/* Watches the nodes, their NodePools and the namespaces, and keeps the little that rules read of
 * them. While the API server is away, what was last seen still stands. Any thread may call these.
 */
#pragma once

#include "kube/client.h"
#include "model/lookup.h"
#include "model/nodes.h"

struct cluster_watch_options {
    struct kube_client *client;
    bool keeps_namespace_labels;
    /* Unless NULL, gets the printed key of each namespace that changes, and for any node that of
     * the collection. It runs on a watching thread. */
    void (*changed)(void *context, const char *key);
    void *context;
};

#define CLUSTER_WATCH_NODES_KEY "/Node//"
#define CLUSTER_WATCH_NAMESPACES_KEY "/Namespace//"

struct cluster_watch;

struct cluster_watch *cluster_watch_start(const struct cluster_watch_options *options);

/* Call cluster_watch_stop, then kube_client_cancel, and then cluster_watch_free. All take NULL. */
void cluster_watch_stop(struct cluster_watch *watch);
void cluster_watch_free(struct cluster_watch *watch);

/* Whether a first list is still coming in. One that has stalled or failed is not, and for the
 * nodes the log says so once. */
bool cluster_watch_is_starting(struct cluster_watch *watch);

/* Whether the nodes are known, or are known to be forbidden. */
bool cluster_watch_has_settled(struct cluster_watch *watch);

/* A node_source's function, whose context is the watch. NULL while the nodes are unknown. */
struct nodes *cluster_watch_nodes(void *context);

/* Answers a key of the topic LOOKUP_NAMESPACE if it can, and asks `otherwise` for all else. */
struct watched_lookup {
    struct cluster_watch *watch; /* may be NULL */
    struct lookup otherwise;
};

enum lookup_status watched_lookup_get(void *context, const struct lookup_key *key,
                                      json_object **out, struct error *why);
