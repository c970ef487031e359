/* What a DaemonSet's pods would do to others on the nodes that additions bring them to. */
#pragma once

#include "policy/rules/toleration/advice.h"

#define CROWDING_FIELDS CONTAINER_FIELD("resources"), (POD_SPEC_PATH "/priorityClassName")

/* Appends where they would clash on a host port, or may preempt. It reads the pods of those nodes.
 */
void crowding_describe(const struct advice *advice, struct text *out);
