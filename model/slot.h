/* One place in a pod template where a pod field stands: in the pod spec, or in one container.
 *
 *     for (struct slot slot = slot_before(field, workload); slot_next(&slot);) */
#pragma once

#include "model/container.h"
#include "model/pod_field.h"

/* What the functions below read of a workload, for placement and for the other fields. */
#define PLACEMENT_SLOT_FIELDS                                                               \
    POD_SPEC_PATH "/nodeSelector", POD_SPEC_PATH "/tolerations", POD_SPEC_PATH "/affinity", \
        POD_SPEC_PATH "/topologySpreadConstraints", CONTAINER_FIELD("name")
#define OTHER_SLOT_FIELDS                                                            \
    CONTAINER_FIELD("name"), CONTAINER_FIELD("image"), CONTAINER_FIELD("resources"), \
        POD_SPEC_PATH "/priorityClassName"

struct slot {
    enum pod_field field;
    struct container container; /* for a field of the pod spec, it has only `pod` */
    bool started;
};

struct slot slot_before(enum pod_field field, const json_object *workload);
bool slot_next(struct slot *slot);

/* The same place in another version of the workload. */
struct slot slot_in(const struct slot *slot, const json_object *workload);

const json_object *slot_value(const struct slot *slot);
char *slot_path(const struct slot *slot);

/* Such as "affinity" or "image of container agent". */
char *slot_title(const struct slot *slot);

/* "is" or "are", to follow its title. */
const char *slot_verb(const struct slot *slot);

/* Whether it may hold other values in another version of the workload. */
bool slot_differs(const struct slot *slot, const json_object *workload);

/* Whether it says all that the value does. A nodeSelector may have become a node affinity. */
bool slot_holds(const struct slot *slot, const json_object *value);
