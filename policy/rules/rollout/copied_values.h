/* With no record of what pods have, the time of a ConfigMap's last write still tells of the values
 * that a container takes only once. The write may have changed something else, so it is a guess. */
#pragma once

#include "policy/finding.h"

void copied_values_check(const struct subject *subject, struct findings *out);
