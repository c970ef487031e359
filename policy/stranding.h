/* Whether a fix would leave pods with no node to run on. */
#pragma once

#include "policy/finding.h"

/* What is read of a workload, beside what selects nodes. */
#define STRANDING_FIELDS "/spec/replicas", (TEMPLATE_PATH "/metadata/labels"), NEEDS_PORT_FIELDS

/* Marks the findings from `first` on, if their patches together would or may. Its operator may be
 * refusing the owner's value for this very reason. Marks none if no node is known. */
void stranding_weigh(const struct subject *subject, struct findings *findings, size_t first);
