/* Merges an owner's affinity into a workload's, which may also have terms of its operator's. */
#pragma once

#include "model/pod_field.h"

/* A row's finish_fix. False if a constraint of the operator's own would be lost. */
bool affinity_keep_constraints(struct field_fix *fix);
