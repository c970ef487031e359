/* A rollout that has stopped, so that pods run an old template. */
#pragma once

#include "policy/finding.h"

#define STALL_FIELDS                                                              \
    "/metadata/managedFields/time", "/metadata/managedFields/fieldsV1/f:spec/!*", \
        "/status/conditions/reason"

void stall_check(const struct subject *subject, struct findings *out);
