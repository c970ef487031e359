/* DaemonSets against groups of like nodes: where each has pods, lacks them and should have none. */
#pragma once

#include "model/nodes.h"
#include "policy/finding.h"

/* Start from {0}. */
struct grid {
    json_object *rows; /* until grid_finish, their `states` have a letter for each position */
    json_object *selected_keys; /* by label key: how often the pods select on it */
    json_object *document;      /* from grid_finish; NULL with no nodes, or no DaemonSets */
};

void grid_done(struct grid *grid);

/* The subject is a judged workload. It is left out unless it is a DaemonSet whose nodes are known.
 */
void grid_add(struct grid *grid, const struct subject *subject, const struct findings *findings);

/* Makes the document, {pools, daemonSets}, with the nodes that the subjects had. A DaemonSet's
 * `states` has one for each node that the pools name, as runs: "4r3x". */
void grid_finish(struct grid *grid, const struct nodes *nodes);
