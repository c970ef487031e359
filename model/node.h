/* A node, as far as it decides which pods run on it. model/nodes.h keeps them. */
#pragma once

#include "base/json/skim.h"
#include "model/object.h"
#include "model/quantity.h"

#define NODE_POOL_GROUP "karpenter.sh"
#define NODE_POOL_KIND "NodePool"

/* What a node's labels say of its platform, and of the pods that can run on it. */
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

node_traits node_traits_of(const json_object *labels);

struct taint {
    char *key;
    char *value; /* never NULL */
    char *effect;
    bool is_startup; /* it keeps pods off a new node until that is ready */
    bool is_passing; /* it is set only for a while, as a node comes, goes or ails */
};

/* What nodes have in common that differ only in their names and other labels. */
struct node_class {
    char *id;        /* the same for two only if all else is */
    char *os;        /* "" if it has no such label */
    bool is_virtual; /* Fargate or virtual-kubelet, which run no DaemonSet pod */
    node_traits traits;
    size_t taint_count;
    struct taint *taints;
};

struct node_label {
    const char *key;
    const char *value;
};

struct node {
    const char *name;
    const struct node_class *class;
    struct amounts allocatable; /* zero where it is unknown */
    bool is_pool; /* it stands for the nodes that a NodePool may make, which may have more labels */
    size_t label_count;
    const struct node_label **labels; /* sorted by key */
};

/* What is read of a Node, and of one of Karpenter's NodePools. */
extern const struct shape node_shape[];
extern const struct shape node_pool_shape[];

/* A new Node with what all the nodes of a NodePool have. */
json_object *node_of_pool_new(const json_object *pool);

struct node_class node_class_of(const json_object *object);
void node_class_done(struct node_class *class);

/* The one of its taints that is the same, or NULL. */
const struct taint *node_class_find_taint(const struct node_class *class,
                                          const struct taint *taint);

const char *node_label(const struct node *node, const char *key);

bool node_label_is_os(const char *key);

/* Whether a manifest of a Node is one as a cluster has it, and no stub that only labels it. */
bool node_is_whole(const json_object *object);

bool taint_evicts(const struct taint *taint);
