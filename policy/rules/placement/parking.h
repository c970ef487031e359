/* People stop an owned workload by giving it a selector or an affinity that no node has. */
#pragma once

#include "policy/finding.h"

#define PARKING_WRITER_FIELDS                                                          \
    "/metadata/managedFields/manager",                                                 \
        "/metadata/managedFields/fieldsV1/f:metadata/f:ownerReferences/!*",            \
        "/metadata/managedFields/fieldsV1/f:spec/f:template/f:spec/f:nodeSelector/!*", \
        "/metadata/managedFields/fieldsV1/f:spec/f:template/f:spec/f:affinity/f:nodeAffinity/!*"

void parking_check(const struct subject *subject, struct findings *out);
