/* People stop an owned workload by giving it a selector or an affinity that no node has. */
#pragma once

#include "policy/links/extras.h"

#define PARKING_WRITER_FIELDS EXTRAS_FIELDS, (HELD_IN_POD "affinity/f:nodeAffinity/!*")

void parking_check(const struct subject *subject, struct findings *out);
