/* What a node's labels say of its platform, and of the pods that can run on it. */
#pragma once

#include "model/object.h"

enum node_trait {
    NODE_WINDOWS = 1 << 0,
    NODE_FARGATE = 1 << 1,
    NODE_VIRTUAL_KUBELET = 1 << 2,
    NODE_HOSTED = 1 << 3, /* by AKS Automatic, for its own programs */
    NODE_ARM64 = 1 << 4,
    NODE_SANDBOX = 1 << 5,
    NODE_ON_EKS = 1 << 6,
    NODE_ON_AKS = 1 << 7,
    NODE_ON_GKE = 1 << 8,
};

typedef unsigned node_traits;

/* A label that gives a trait. Both parts are patterns. */
struct trait_label {
    enum node_trait trait;
    const char *key;
    const char *value;
};

/* The first of the labels that give it. */
const struct trait_label *node_trait_label(enum node_trait trait);

node_traits node_traits_of(const json_object *node);
