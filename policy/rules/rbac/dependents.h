/* At admission: the workloads that have their rights through the role or binding being written. */
#pragma once

#include "policy/finding.h"

/* A new list of those that would lose them if it were deleted; NULL if that is unknown. */
json_object *dependents_new(const struct subject *subject);

/* Warns of a write that takes all of a role's rights from an operator or its workload. */
void dependents_check(const struct subject *subject, struct findings *out);
