/* Which agents a write of a Node would evict from it. */
#pragma once

#include "store/lookup.h"

/* A new list of sentences: one for each added NoExecute taint that evicts a DaemonSet's pod, or one
 * that says why that is unknown. */
json_object *new_taints_warnings_new(struct lookup *lookup, const json_object *old,
                                     const json_object *node);
