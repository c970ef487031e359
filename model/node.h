/* A node, as far as it decides which pods run on it. model/nodes.h keeps them. */
#pragma once

#include "base/json/skim.h"
#include "model/node_traits.h"
#include "model/quantity.h"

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
    size_t label_count;
    const struct node_label **labels; /* sorted by key */
};

/* What is read of a Node. */
extern const struct shape node_shape[];

struct node_class node_class_of(const json_object *object);
void node_class_done(struct node_class *class);

const char *node_label(const struct node *node, const char *key);

bool node_label_is_os(const char *key);

/* Whether a manifest of a Node is one as a cluster has it, and no stub that only labels it. */
bool node_is_whole(const json_object *object);

bool taint_evicts(const struct taint *taint);
