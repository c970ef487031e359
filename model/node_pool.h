/* A Karpenter NodePool, as the nodes that it may make at any moment. */
#pragma once

#include "model/node.h"

#define NODE_POOL_GROUP "karpenter.sh"
#define NODE_POOL_KIND "NodePool"

struct node_pool {
    struct node_class class; /* with its start-up taints last */
    size_t startup_taint_count;
    json_object *node; /* with the labels that all its nodes have; shared with no other tree */
};

/* What is read of a NodePool. */
extern const struct shape node_pool_shape[];

struct node_pool *node_pool_new(const json_object *object);
void node_pool_free(void *pool);

/* False only if none of its nodes can be one that the pod selects. */
bool node_pool_may_serve(const struct node_pool *pool, const json_object *pod_spec);

bool node_pool_starts_with(const struct node_pool *pool, const char *taint_key);
