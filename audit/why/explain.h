/* Follows one object from its owner, through the operator, to its pods. */
#pragma once

#include "audit/why/inquiry.h"

/* Fills the inquiry's explanation. The object is an owner, a child of one, a workload, a pod or a
 * node. `node`, unless NULL, is the one that the question is about. */
void explain(struct inquiry *inquiry, const json_object *object, const char *node);
