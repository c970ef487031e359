/* One place in a pod template where a pod field stands: in the pod spec, or in one container.
 *
 *     for (struct slot slot = slot_before(field, kind, workload); slot_next(&slot);) */
#pragma once

#include "model/container.h"
#include "model/pod_field.h"

/* The start of a path to what a manager holds of the pod spec. */
#define HELD_IN_POD HELD_TEMPLATE_PATH "/f:spec/f:"

struct slot {
    const struct pod_field *field;
    const struct kind *kind;
    struct container container; /* for a field of the pod spec, it has only `pod` */
    unsigned traits;            /* of the fields to go on to */
    bool started;
};

struct slot slot_before(const struct pod_field *field, const struct kind *kind,
                        const json_object *workload);
bool slot_next(struct slot *slot);

/* The same walk through all fields that have one of these traits. */
struct slot slots_before(unsigned traits, const struct kind *kind, const json_object *workload);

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

/* Whether it says all that the value does. */
bool slot_holds(const struct slot *slot, const json_object *value);

/* Appends what the functions above read of the fields that have one of these traits, as paths for
 * base/json/shape.h. `with_holders` adds which managers hold them. */
void slot_append_paths(unsigned traits, bool with_holders, json_object *paths);

/* Lends what an entry of managedFields holds of the field, or of the containers; or NULL. */
const json_object *slot_held_by(const struct pod_field *field, const struct kind *kind,
                                const json_object *entry);
