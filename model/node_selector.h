/* The nodes that a pod selects, worked out from the sets of their labels. */
#pragma once

#include "model/node_index.h"

/* A new set, by nodeName, nodeSelector and required node affinity. */
struct node_set node_selector_match(const struct node_index *index, const json_object *pod_spec);
