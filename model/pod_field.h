/* The fields of a pod template that an owner may decide, and what their values mean. */
#pragma once

#include "base/json/doc.h"

enum pod_field {
    POD_NODE_SELECTOR,
    POD_TOLERATIONS,
    POD_AFFINITY,
    POD_TOPOLOGY_SPREAD,
    POD_PRIORITY_CLASS,
    POD_IMAGE, /* from here on, each container has its own */
    POD_RESOURCES,
    POD_FIELD_COUNT,
};

typedef unsigned pod_field_set;
#define POD_FIELD_BIT(field) (1U << (field))
#define PLACEMENT_POD_FIELDS (POD_FIELD_BIT(POD_PRIORITY_CLASS) - 1)
#define ALL_POD_FIELDS (POD_FIELD_BIT(POD_FIELD_COUNT) - 1)

/* A larger value is not compared, since that takes the square of its size. */
#define MOST_VALUES_IN_A_FIELD 2000

/* As a pod spec has them. Ends in NULL. */
extern const char *const pod_field_names[];

/* Such as "a map of strings". */
const char *pod_field_type_name(enum pod_field field);

bool pod_field_is_of_container(enum pod_field field);
bool pod_field_is_of_placement(enum pod_field field);

/* The field that a key such as "speakerTolerations" or "web_node_selector" ends in; or
 * POD_FIELD_COUNT. `prefix_size`, unless NULL, gets the size of what comes before. */
enum pod_field pod_field_named(const char *key, size_t *prefix_size);

/* What an owner has under that key, as a pod spec would have it, without the operator's own
 * extensions. False if it has another type, or is too large. *out is NULL if it says nothing. */
bool pod_field_read(enum pod_field field, const char *key, const json_object *value,
                    json_object **out);

/* Whether a value has no more than MOST_VALUES_IN_A_FIELD in it. */
bool pod_field_is_small(const json_object *value);

/* A new list of the smallest values that together say the same: one for each label, toleration,
 * term or quantity. */
json_object *pod_field_parts_new(const json_object *value);

/* Whether `found` says all that `wanted` does, and perhaps more. */
bool pod_field_contains(enum pod_field field, const json_object *found, const json_object *wanted);

/* Whether operators often set this part by themselves, so that having it proves nothing. */
bool pod_field_is_commonplace(enum pod_field field, const json_object *part);

/* `found` without a list of parts, and with all of `wanted`. NULL if nothing is left. */
json_object *pod_field_merged_new(enum pod_field field, const json_object *found,
                                  const json_object *dropped_parts, const json_object *wanted);
