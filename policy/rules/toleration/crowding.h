/* What a DaemonSet's pods would do to others on the nodes that additions bring them to. */
#pragma once

#include "policy/rules/toleration/advice.h"

/* What crowding_may_matter reads, beside the ports. */
#define CROWDING_FIELDS (POD_SPEC_PATH "/priorityClassName")

/* If so, crowding_describe reads the whole pod spec. */
bool crowding_may_matter(const json_object *pod_spec);

/* A new list of the cluster's pods that the scheduler has found no place for, or NULL. */
json_object *crowding_waiting_pods_new(const struct subject *subject);

/* Appends where they would clash on a host port, or may preempt. It reads the pods of those nodes.
 */
void crowding_describe(const struct advice *advice, struct text *out);
