/* Where a part comes from that a workload has beyond its owner's exact value. The owner may have
 * dropped it, or a person added it; but other mutating webhooks add such parts too, and those are
 * in order. */
#pragma once

#include "model/slot.h"
#include "policy/finding.h"

/* What an audit's extra_origin reads beside the slots. At admission it reads a person's write
 * whole.
 */
#define EXTRAS_FIELDS                  \
    "/metadata/managedFields/manager", \
        "/metadata/managedFields/fieldsV1/f:metadata/f:ownerReferences/!*"

/* From harmless to certain. */
enum extra_origin {
    EXTRA_FOREIGN,  /* no finding, and a fix keeps it */
    EXTRA_DOUBTFUL, /* a low finding, which is never repaired */
    EXTRA_STRAY,
};

/* One field of the subject, and what is known of its owner's. */
struct extras {
    const struct subject *subject;
    const struct pod_field *field;
    const json_object *owner;
    const json_object *seen; /* what the owner was seen to give, or NULL */
    bool lacks_wanted;       /* so its operator has not followed the owner */
};

enum extra_origin extra_origin(const struct extras *extras, const json_object *part);

/* Makes a finished finding that rests on nothing but doubtful parts say so. */
void extras_doubt(struct finding *finding);

/* Whether an entry of its managedFields is not that of the program which made the workload. */
bool extras_is_stranger(const json_object *workload, const json_object *entry);
