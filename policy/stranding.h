/* Whether a change to a workload would leave pods with no node to run on. */
#pragma once

#include "model/container.h"
#include "model/kind.h"
#include "model/nodes.h"

/* What is read of a workload, beside what selects nodes. */
#define STRANDING_FIELDS \
    "/spec/replicas", (TEMPLATE_PATH "/metadata/labels"), CONTAINER_FIELD("ports")

/* False if no node is known. */
bool change_strands_pods(struct nodes *nodes, const struct kind *kind, const json_object *before,
                         const json_object *after);
