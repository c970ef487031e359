/* Which nodes the DaemonSet controller gives a pod. */
#pragma once

#include "base/json/skim.h"
#include "model/object.h"

/* What the functions below read of a workload, and of a node. */
#define SCHEDULING_FIELDS                                                                   \
    POD_SPEC_PATH "/nodeSelector", POD_SPEC_PATH "/tolerations", POD_SPEC_PATH "/nodeName", \
        POD_SPEC_PATH "/hostNetwork", POD_SPEC_PATH "/affinity/nodeAffinity/required*"
extern const struct shape scheduling_node_shape[];

/* By nodeName, nodeSelector and required node affinity. */
bool scheduling_selects(const json_object *pod_spec, const json_object *node);

/* Counts the tolerations that the controller adds to every DaemonSet pod. */
bool scheduling_tolerates(const json_object *pod_spec, const json_object *node);
