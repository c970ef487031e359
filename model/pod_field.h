/* The fields of a workload that an owner may decide. Each is one row of model/pod_fields.c, which
 * is all that readers, links, profiles and fixes know of it. */
#pragma once

#include "base/json/doc.h"

enum field_trait {
    /* It has one of these, and a rule takes it by that. */
    FIELD_PLACEMENT = 1 << 0, /* an owner that gives none wants none, under an exact link */
    FIELD_ROLLOUT = 1 << 1,

    FIELD_IN_CONTAINER = 1 << 2, /* each container has its own; otherwise it is the pod spec's */
    FIELD_ATOMIC = 1 << 3,       /* a new value replaces the old one, and does not add to it */
    FIELD_BY_COMPONENT = 1 << 4, /* an owner may have a map of them, such as {web: ..., db: ...} */
    FIELD_CLEARABLE = 1 << 5,    /* an owner's empty value takes a more general one back */
    FIELD_MAY_BE_MAP = 1 << 6,   /* an owner may spell the string as a map */
};

#define ANY_FIELD (~0U)

/* A value that a fix is about to write. */
struct field_fix {
    const struct pod_field *field;
    const json_object *found;
    const json_object *dropped_parts;
    const json_object *wanted;
    bool is_exact;
    json_object *value; /* as pod_field_merged_new makes it */
};

/* Only the first five members are needed. */
struct pod_field {
    const char *name; /* its key in a workload, and in a link's `to` */
    unsigned traits;
    json_type type;
    const char *type_name; /* such as "a map of strings" */

    /* How it is known in an owner: by a key that ends in its name or another spelling, and a value
     * that `read` accepts, as pod_field_read does. */
    bool (*read)(const struct pod_field *field, const char *key, const json_object *value,
                 json_object **out);
    const char *const *spellings;
    const char *const *members; /* of it, or of its items; any others are the operator's own */
    const char *hallmark;       /* the member by which a schema shows such items */
    /* With no link to say so, whether what was read of `given` is such a value. */
    bool (*is_plausible)(const json_object *given, const json_object *value);
    bool (*is_commonplace)(const json_object *part); /* see pod_field_is_commonplace */
    bool (*is_incomplete)(const json_object *part);  /* the operator adds the rest */

    /* What "contains" means. By default a scalar is equal, a list of strings has the same ones, and
     * any other map or list contains each member or item. */
    bool (*scalar_contains)(const json_object *found, const json_object *wanted);
    bool (*item_contains)(const json_object *found, const json_object *wanted);
    bool (*contains_exactly)(const json_object *found, const json_object *wanted);
    const char *ignored_member;
    /* Where another field of the pod spec may say the same: that field, and whether the two do. */
    const json_object *(*stand_in)(const json_object *pod_spec);
    bool (*pod_contains)(const json_object *pod_spec, const json_object *wanted);

    /* How it is merged in a fix. By default, what is missing is added. */
    const char *merge_key;                     /* an item with the same is changed instead */
    bool (*finish_fix)(struct field_fix *fix); /* false if there can be none */
};

#define MOST_POD_FIELDS 64

/* Ends in {0}. Records hold a digest of a workload's values in this order. */
extern const struct pod_field pod_fields[MOST_POD_FIELDS];

/* Those that profiles have keys for, or that say something of nodes or programs. */
#define POD_NODE_SELECTOR (&pod_fields[0])
#define POD_TOLERATIONS (&pod_fields[1])
#define POD_AFFINITY (&pod_fields[2])
#define POD_TOPOLOGY_SPREAD (&pod_fields[3])
#define POD_PRIORITY_CLASS (&pod_fields[4])
#define POD_IMAGE (&pod_fields[5])
#define POD_RESOURCES (&pod_fields[6])

typedef uint64_t pod_field_set;
#define POD_FIELD_BIT(field) ((pod_field_set)1 << ((field)-pod_fields))

/* A larger value is not compared, since that takes the square of its size. */
#define MOST_VALUES_IN_A_FIELD 2000

/* Whether it has any of these. */
static inline bool pod_field_is(const struct pod_field *field, unsigned traits)
{
    return (field->traits & traits) != 0;
}

/* The field that a key such as "speakerTolerations" or "web_node_selector" ends in; or NULL.
 * `prefix_size`, unless NULL, gets the size of what comes before. */
const struct pod_field *pod_field_named(const char *key, size_t *prefix_size);

/* What an owner has under that key, as a pod spec would have it, without the operator's own
 * extensions. False if it has another type, or is too large. *out is NULL if it says nothing. */
bool pod_field_read(const struct pod_field *field, const char *key, const json_object *value,
                    json_object **out);

/* Whether a value has no more than MOST_VALUES_IN_A_FIELD in it. */
bool pod_field_is_small(const json_object *value);

/* A new list of the smallest values that together say the same: one for each label, toleration,
 * term or quantity. Empty for a value that is not small. */
json_object *pod_field_parts_new(const json_object *value);

/* Whether `found` says all that `wanted` does, and perhaps more. */
bool pod_field_contains(const struct pod_field *field, const json_object *found,
                        const json_object *wanted);

/* Whether operators often set this part by themselves, so that having it proves nothing. */
bool pod_field_is_commonplace(const struct pod_field *field, const json_object *part);

/* `found` without a list of parts, and with all of `wanted`. NULL if nothing is left. */
json_object *pod_field_merged_new(const struct pod_field *field, const json_object *found,
                                  const json_object *dropped_parts, const json_object *wanted);

/* Sets its value, which the caller then owns. False if only the operator knows the value, if the
 * fix would lose a constraint of the operator's own, or if the API server would refuse it. */
bool pod_field_fix(struct field_fix *fix);
