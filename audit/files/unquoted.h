/* Finds what YAML made a boolean or a number, such as `pool: true`, where Kubernetes wants a
 * string. Rules would pass over such a field, and the object would read as clean. */
#pragma once

#include "policy/config/config.h"

/* Both append the value's pointer, with which the error starts too. */

/* For a workload, a Pod, a Node or a Namespace. Any other object passes. */
bool unquoted_check_built_in(const json_object *object, struct text *pointer, struct error *err);

/* For an object that owns workloads: in the fields that look like a pod's, and in those that a
 * profile names. */
bool unquoted_check_owner(const struct config *config, const json_object *owner,
                          struct text *pointer, struct error *err);
