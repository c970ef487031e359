/* What each server and the controller follow from their start: nodes, NodePools and namespaces. */
#pragma once

#include "kube/cache.h"

#define NAMESPACES_KEY "/Namespace//"

void cluster_watch_start(struct cache *cache, bool keeps_namespace_labels);

/* Whether a first list is still coming in. One that has stalled or failed is not. */
bool cluster_watch_is_starting(struct cache *cache);

/* NULL while they are unknown. */
struct nodes *cluster_watch_nodes(struct cache *cache, const struct store *store);
