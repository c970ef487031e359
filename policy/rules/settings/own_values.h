/* Links by name: a value of the operator's own that a flag, a variable or a config file
 * contradicts. */
#pragma once

#include "policy/finding.h"

void own_values_check(const struct subject *subject, struct findings *out);
