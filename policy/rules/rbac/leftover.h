/* Whether a managed RBAC object has outlived what managed it, and so may be deleted. */
#pragma once

#include "policy/finding.h"

/* LOOKUP_FOUND: it is still wanted. LOOKUP_ABSENT: it is a leftover, or its namespace is going.
 * LOOKUP_UNKNOWN: see why. */
enum lookup_status leftover_find_manager(const struct subject *subject, const json_object *object,
                                         struct error *why);
