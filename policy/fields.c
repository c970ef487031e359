#include "policy/fields.h"

#include "policy/catch_all.h"
#include "policy/rollout_mark.h"

static const struct shape ours[] = {{"holdfast.dev/*", NULL}, {0}};

static const struct shape owner_reference[] = {
    {"apiVersion", NULL}, {"kind", NULL}, {"name", NULL}, {"uid", NULL}, {"controller", NULL}, {0},
};

static const struct shape metadata[] = {
    {"name", NULL},
    {"generateName", NULL},
    {"namespace", NULL},
    {"resourceVersion", NULL},
    {"deletionTimestamp", NULL},
    {"labels", NULL},
    {"annotations", ours},
    {"ownerReferences", owner_reference},
    {0},
};

// clang-format off
#define PLACEMENT \
    {"nodeSelector", NULL}, {"tolerations", NULL}, \
    {"affinity", SHAPE({"nodeAffinity", SHAPE({"required*", NULL})})}
#define OUR_TEMPLATE_ANNOTATIONS {"metadata", SHAPE({"annotations", ours})}
// clang-format on

static const struct shape placed[] = {
    {"template", SHAPE(OUR_TEMPLATE_ANNOTATIONS, {"spec", SHAPE(PLACEMENT)})}, {0}};

const struct shape fields_for_mutation[] = {
    {"metadata", SHAPE({"name", NULL}, {"generateName", NULL}, {"deletionTimestamp", NULL},
                       {"annotations", ours}, {"ownerReferences", owner_reference})},
    {"spec", placed},
    {0},
};

const struct shape fields_before_mutation[] = {
    {"metadata", SHAPE({"deletionTimestamp", NULL})},
    {"spec",
     SHAPE({"template", SHAPE(OUR_TEMPLATE_ANNOTATIONS,
                              {"spec", SHAPE({"nodeSelector", NULL}, {"tolerations", NULL})})})},
    {0},
};

const struct shape fields_for_validation[] = {
    {"metadata", metadata}, {"spec", placed},          {"rules", NULL},
    {"subjects", NULL},     {"aggregationRule", NULL}, {0},
};

const struct shape fields_with_template[] = {
    {"metadata", metadata},
    {"spec", SHAPE({"template", NULL})},
    {0},
};

/* If placement changes, the template is known to change without a look at the rest. */
static bool may_join_rollout(const struct subject *subject)
{
    const json_object *now = object_pod_spec(subject->object);
    const json_object *before = object_pod_spec(subject->old);

    return subject->kind->family == FAMILY_DAEMON_SET &&
           !catch_all_in(doc_at(now, "tolerations")) &&
           doc_equal(doc_at(now, "nodeSelector"), doc_at(before, "nodeSelector")) &&
           doc_equal(doc_at(now, "tolerations"), doc_at(before, "tolerations"));
}

static bool has_mapped_fields(const struct subject *subject)
{
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);

    return owner_maps_fields(&owner);
}

bool fields_need_template(const struct subject *subject, unsigned stages)
{
    if (object_pod_spec(subject->object) == NULL || subject->old == NULL ||
        (subject->kind->family & FAMILY_WORKLOAD) == 0) {
        return false;
    }
    return ((stages & STAGE_MUTATE) != 0 && may_join_rollout(subject)) ||
           ((stages & STAGE_VALIDATE) != 0 && subject->writer->class == WRITER_PERSON &&
            has_mapped_fields(subject));
}

/* Keeps that a map is there, and none of its members. */
static const struct shape presence[] = {{"*", skim_drop}, {0}};

static const struct shape when_written[] = {
    {"time", NULL},
    {"fieldsV1", SHAPE({"f:spec", presence}, {"f:data", presence}, {"f:binaryData", presence})},
    {0},
};

static const struct shape container[] = {
    {"name", NULL}, {"image", NULL}, {"resources", NULL}, {"env", NULL}, {"envFrom", NULL}, {0},
};

static const struct shape pod[] = {
    PLACEMENT,
    {"nodeName", NULL},
    {"hostNetwork", NULL},
    {"priorityClassName", NULL},
    {"initContainers", container},
    {"containers", container},
    {"volumes", SHAPE({"configMap", NULL}, {"secret", NULL}, {"projected", NULL})},
    {0},
};

static const struct shape deployment_status[] = {
    {"observedGeneration", NULL},
    {"replicas", NULL},
    {"updatedReplicas", NULL},
    {"availableReplicas", NULL},
    {"conditions", SHAPE({"type", NULL}, {"lastUpdateTime", NULL})},
    {0},
};

static const struct shape managed_by_whom[] = {
    {"manager", NULL},
    {"time", NULL},
    {"fieldsV1", SHAPE({"f:rules", NULL}, {"f:spec", presence}, {"f:subjects", NULL},
                       {"f:aggregationRule", presence},
                       {"f:metadata", SHAPE({"f:labels", NULL}, {"f:ownerReferences", presence})})},
    {0},
};

/* A profile may name any annotation as its operator's record. */
static const struct shape most_annotations[] = {
    {"kubectl.kubernetes.io/last*", skim_drop}, {"*", NULL}, {0}};

const struct shape fields_for_audit[] = {
    {"metadata",
     SHAPE({"managedFields", managed_by_whom}, {"annotations", most_annotations}, {"*", NULL})},
    {"spec", SHAPE({"template", SHAPE(OUR_TEMPLATE_ANNOTATIONS, {"spec", pod})}, {"replicas", NULL},
                   {"paused", NULL}, {"updateStrategy", SHAPE({"type", NULL})})},
    {"status", deployment_status},
    {"rules", NULL},
    {"subjects", NULL},
    {"aggregationRule", NULL},
    {"roleRef", NULL},
    {0},
};

const struct shape fields_for_input[] = {
    {"metadata", SHAPE({"managedFields", when_written})},
    {"data", NULL},
    {"binaryData", NULL},
    {0},
};

const struct shape fields_for_audited_owner[] = {
    {"metadata",
     SHAPE({"managedFields", when_written}, {"annotations", most_annotations}, {"*", NULL})},
    {"*", NULL},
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

// clang-format off
#define STRING(key) {key, json_type_string, NULL}
#define STRINGS(key) {key, json_type_array, schema_strings}
#define LABELS(key) {key, json_type_object, schema_strings}
#define MAP(key, ...) {key, json_type_object, SCHEMA(__VA_ARGS__)}
#define MAPS(key, ...) {key, json_type_array, SCHEMA(MAP("*", __VA_ARGS__))}
// clang-format on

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
    MAP("spec", MAP("template", MAP("metadata", MAP("annotations", STRING(ROLLOUT_MARK))),
                    {"spec", json_type_object, pod_schema})),
    MAPS("rules", STRINGS("verbs"), STRINGS("apiGroups"), STRINGS("resources"),
         STRINGS("resourceNames"), STRINGS("nonResourceURLs")),
    MAPS("subjects", STRING("kind"), STRING("apiGroup"), STRING("name"), STRING("namespace")),
    {"aggregationRule", json_type_object, NULL},
    {0},
};
