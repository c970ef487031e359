/* Sorts a cluster's nodes into a few groups of like ones, for a person to read. */
#pragma once

#include "model/nodes.h"

enum {
    MOST_POOLS = 40
};

struct pools {
    size_t *positions; /* of all nodes, in the order of the descriptions and their names */
    size_t node_count;
    /* For each: {names, os, virtual, taints, labels}, or for the rest {names, mixed}. */
    json_object *descriptions;
};

/* Nodes differ by OS, lasting taints and role, and while there is room by the labels that name a
 * node pool and then by `label_keys`, a list. The largest groups come first. */
struct pools pools_of(const struct nodes *nodes, const json_object *label_keys);
void pools_done(struct pools *pools);
