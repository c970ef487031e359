/* The value that a repair writes, where the workload has more than its owner gives. */
#pragma once

#include "model/pod_field.h"

/* As pod_field_merged_new. False if that would lose a constraint of the operator's own, or if the
 * API server would refuse it. */
bool amend_value(enum pod_field field, const json_object *found, const json_object *dropped_parts,
                 const json_object *wanted, json_object **out);
