/* What each server and the controller follow from their start: nodes, NodePools, namespaces and
 * RuntimeClasses. They are awaited. */
#pragma once

#include "kube/cache.h"

void cluster_watch_start(struct cache *cache, bool keeps_namespace_labels);

/* Whether the store has all objects of that kind, by these watches. */
bool cluster_watch_keeps(const struct object_key *key);

struct watch_state cluster_watch_of_nodes(struct cache *cache);

/* NULL while they are unknown. */
struct nodes *cluster_watch_nodes(struct cache *cache);
