/* The nodes that a pod selects, worked out from the sets of their labels. It is a quick way to
 * what fit_obstacle says of each. */
#pragma once

#include "model/fit.h"
#include "model/node_index.h"

/* A new set of those with no OBSTACLE_SELECTOR, and if so asked no OBSTACLE_IMPOSED. */
struct node_set node_selector_match(const struct node_index *index, const struct needs *needs,
                                    bool with_imposed);
