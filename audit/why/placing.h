/* Why a workload has no working pod on a node, and which command would give it one. */
#pragma once

#include "audit/why/inquiry.h"

struct placing {
    struct inquiry *inquiry;
    const struct subject *subject; /* the workload */
    const json_object *pods;       /* its own, or NULL if they are unknown */
    json_object *step;
    bool is_stall_told; /* by a finding */
};

/* Adds the fault on the node that is asked about, if there is one. */
void placing_explain_node(const struct placing *placing, const char *node);

/* The nodes that a DaemonSet selects and is kept off, and any workload's pods that are missing or
 * ail. */
void placing_explain_all(const struct placing *placing);

/* Adds the fault of a pod that is not ready, if there is one. `subject` is its workload, or NULL.
 */
void placing_explain_pod(struct inquiry *inquiry, const struct subject *subject,
                         const json_object *pod, enum cause cause, json_object *step);
