/* Stores nodes, and finds them by name, label and class. What nodes share is stored once. A node
 * takes the first position that is free. For one thread at a time. */
#pragma once

#include "base/table.h"
#include "model/node.h"
#include "model/node_set.h"

/* Each of these two starts with what nodes point to, and goes with the last of them. */
struct shared_label {
    struct node_label label; /* with no value, it stands for all that have the key */
    struct node_members members;
    struct table values; /* of such a one */
};

struct shared_class {
    struct node_class class;
    struct node_members members;
};

struct stored_node {
    struct node node;
    size_t position;
    /* For each taint, the node's resourceVersion when it was seen to come, or 0. NULL once a taint
     * has gone or labels have changed since, for then it is unknown which pods were there. */
    int64_t *taint_versions;
    struct table relabelled; /* the keys of the labels that changed with the last taint */
};

struct node_index {
    struct table by_name;
    struct table label_keys;
    struct table classes;
    struct node_members all;
    struct stored_node **by_position; /* NULL where one has gone */
    size_t position_count;
    int64_t version; /* the highest resourceVersion that it has seen */
};

struct node_index node_index_empty(void);
void node_index_done(struct node_index *index);

/* Returns whether the node is new, or has other labels or another class. */
bool node_index_put(struct node_index *index, const json_object *object);
void node_index_remove(struct node_index *index, const struct stored_node *stored);

/* The nodes with that label, or with a NULL value those with that key. Never NULL. */
const struct node_members *node_index_labelled(const struct node_index *index, const char *key,
                                               const char *value);
