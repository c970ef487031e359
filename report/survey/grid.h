/* DaemonSets against groups of like nodes: where each has pods, lacks them and should have none. */
#pragma once

#include "model/nodes.h"
#include "policy/finding.h"

/* Start from {0}. */
struct grid {
    struct grid_row *rows;
    size_t row_count;
    json_object *selected_keys; /* by label key: how often the pods select on it */
};

void grid_done(struct grid *grid);

/* The subject is a judged DaemonSet. It is left out if its nodes are unknown. */
void grid_add(struct grid *grid, const struct subject *subject, const struct findings *findings);

/* {pools, daemonSets}, with the nodes that the subjects had. A DaemonSet's `cells` is a text, to
 * keep a large grid small. It has "running,missing,misplaced" for each pool, with spaces in
 * between. */
json_object *grid_document_new(const struct grid *grid, const struct nodes *nodes);
