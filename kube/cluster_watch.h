/* What each server and the controller follow from their start: nodes, NodePools, namespaces and
 * RuntimeClasses. */
#pragma once

#include "kube/cache.h"

void cluster_watch_start(struct cache *cache, bool keeps_namespace_labels);

/* Whether a first list is still coming in. One that has stalled or failed is not. */
bool cluster_watch_is_starting(struct cache *cache);

/* Whether the store has all objects of that kind, by these watches. */
bool cluster_watch_keeps(const struct object_key *key);

/* NULL while they are unknown. */
struct nodes *cluster_watch_nodes(struct cache *cache, const struct store *store);
