/* When to repair: after the grace period, the operator first, one rollout at a time, and three
 * times an hour at most. */
#pragma once

#include "controller/inspection.h"

void repair_consider(struct inspection *inspection);
