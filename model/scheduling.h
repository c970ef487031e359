/* What a pod spec says of the nodes that it selects. */
#pragma once

#include "model/kind.h"
#include "model/node.h"

#define AFFINITY_PATH POD_SPEC_PATH "/affinity"
#define REQUIRED_AFFINITY_PATH \
    AFFINITY_PATH "/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"

/* What decides where the DaemonSet controller puts a workload's pods. */
#define SCHEDULING_FIELDS                                                                     \
    POD_SPEC_PATH "/nodeSelector", POD_SPEC_PATH "/tolerations", POD_SPEC_PATH "/nodeName",   \
        POD_SPEC_PATH "/os", POD_SPEC_PATH "/hostNetwork", POD_SPEC_PATH "/runtimeClassName", \
        POD_SPEC_PATH "/affinity/nodeAffinity/required*"

const json_object *scheduling_required_affinity(const json_object *pod_spec);

/* Whether a label's value meets an item of matchExpressions. It is NULL for no such label. */
bool scheduling_satisfies(const json_object *requirement, const char *found);

/* Whether every term of its required node affinity asks for just this label. */
bool scheduling_affinity_requires(const json_object *pod_spec, const char *key, const char *value);

/* Whether its selector or affinity says which operating system it wants. */
bool scheduling_selects_an_os(const json_object *pod_spec, bool or_shuns_windows);
