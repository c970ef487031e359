#include "policy/fields.h"

#include "policy/catch_all.h"

static const struct shape metadata[] = {
    {"name", NULL},
    {"generateName", NULL},
    {"namespace", NULL},
    {"deletionTimestamp", NULL},
    {"labels", NULL},
    {"annotations", SHAPE({"holdfast.dev/*", NULL})},
    {"ownerReferences", SHAPE({"apiVersion", NULL}, {"kind", NULL}, {"name", NULL}, {"uid", NULL},
                              {"controller", NULL})},
    {0},
};

static const struct shape placement[] = {
    {"nodeSelector", NULL},
    {"tolerations", NULL},
    {"nodeName", NULL},
    {"hostNetwork", NULL},
    {"affinity", SHAPE({"nodeAffinity", SHAPE({"required*", NULL})})},
    {0},
};

const struct shape fields_for_admission[] = {
    {"metadata", metadata},    {"spec", SHAPE({"template", SHAPE({"spec", placement})})},
    {"rules", NULL},           {"subjects", NULL},
    {"aggregationRule", NULL}, {0},
};

const struct shape fields_with_template[] = {
    {"metadata", metadata},
    {"spec", SHAPE({"template", NULL})},
    {0},
};

bool fields_need_template(const json_object *object, const json_object *old)
{
    const json_object *pod = object_pod_spec(object);
    const json_object *tolerations = doc_at(pod, "tolerations");

    return pod != NULL && old != NULL && !catch_all_in(tolerations) &&
           doc_equal(tolerations, doc_at(object_pod_spec(old), "tolerations")) &&
           doc_equal(doc_at(pod, "nodeSelector"), doc_at(object_pod_spec(old), "nodeSelector"));
}

static const struct shape managed_by_whom[] = {
    {"manager", NULL},
    {"time", NULL},
    {"fieldsV1",
     SHAPE({"f:rules", NULL}, {"f:subjects", NULL}, {"f:aggregationRule", SHAPE({".", NULL})},
           {"f:metadata", SHAPE({"f:labels", NULL}, {"f:ownerReferences", SHAPE({".", NULL})})})},
    {0},
};

/* A profile may name any annotation as its operator's record. */
static const struct shape most_annotations[] = {
    {"kubectl.kubernetes.io/last*", skim_drop}, {"*", NULL}, {0}};

const struct shape fields_for_audit[] = {
    {"metadata",
     SHAPE({"managedFields", managed_by_whom}, {"annotations", most_annotations}, {"*", NULL})},
    {"spec", SHAPE({"template", SHAPE({"spec", placement})})},
    {"rules", NULL},
    {"subjects", NULL},
    {"aggregationRule", NULL},
    {"roleRef", NULL},
    {0},
};

const struct shape fields_for_node[] = {
    {"metadata", SHAPE({"name", NULL}, {"labels", NULL})},
    {"spec", SHAPE({"taints", NULL})},
    {0},
};

const struct shape fields_for_lookup[] = {
    {"metadata",
     SHAPE({"managedFields", skim_drop}, {"annotations", most_annotations}, {"*", NULL})},
    {"*", NULL},
    {0},
};

#define STRING(key)                 \
    {                               \
        key, json_type_string, NULL \
    }
#define STRINGS(key)                         \
    {                                        \
        key, json_type_array, schema_strings \
    }
#define LABELS(key)                           \
    {                                         \
        key, json_type_object, schema_strings \
    }
#define MAP(key, ...)                              \
    {                                              \
        key, json_type_object, SCHEMA(__VA_ARGS__) \
    }
#define MAPS(key, ...)                                      \
    {                                                       \
        key, json_type_array, SCHEMA(MAP("*", __VA_ARGS__)) \
    }

static const struct schema pod_schema[] = {
    LABELS("nodeSelector"),
    MAPS("tolerations", STRING("key"), STRING("operator"), STRING("value"), STRING("effect"),
         {"tolerationSeconds", json_type_int, NULL}),
    {"affinity", json_type_object, NULL},
    {0},
};

const struct schema fields_schema[] = {
    MAP("metadata", STRING("name"), STRING("generateName"), STRING("namespace"),
        STRING("deletionTimestamp"), LABELS("labels"),
        MAP("annotations", STRING(IGNORE_ANNOTATION)),
        MAPS("ownerReferences", STRING("apiVersion"), STRING("kind"), STRING("name"), STRING("uid"),
             {"controller", json_type_boolean, NULL})),
    MAP("spec", MAP("template", {"spec", json_type_object, pod_schema})),
    MAPS("rules", STRINGS("verbs"), STRINGS("apiGroups"), STRINGS("resources"),
         STRINGS("resourceNames"), STRINGS("nonResourceURLs")),
    MAPS("subjects", STRING("kind"), STRING("apiGroup"), STRING("name"), STRING("namespace")),
    {"aggregationRule", json_type_object, NULL},
    {0},
};
