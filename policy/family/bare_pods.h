/* The pod fields of an owner, held against the pods that no workload made. */
#pragma once

#include "policy/finding.h"

/* For the fields that the running rule links. */
void bare_pods_check(const struct subject *subject, struct findings *out);
