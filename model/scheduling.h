/* Which nodes the DaemonSet controller gives a pod. */
#pragma once

#include "base/json/doc.h"

/* By nodeName, nodeSelector and required node affinity. */
bool scheduling_selects(const json_object *pod_spec, const json_object *node);

/* Counts the tolerations that the controller adds to every DaemonSet pod. */
bool scheduling_tolerates(const json_object *pod_spec, const json_object *node);
