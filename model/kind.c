#include "model/kind.h"

#include <string.h>

static const char *const in_spec[] = {"spec", "template", NULL};
static const char *const in_job[] = {"spec", "jobTemplate", "spec", "template", NULL};

const struct kind kinds[] = {
    {"apps", "v1", "DaemonSet", KIND_WORKLOAD | KIND_PER_NODE, .namespaced = true,
     .template = in_spec, .profile_key = "daemonSets",
     .rollout =
         {
             .wanted_pods = "/status/desiredNumberScheduled",
             .updated_pods = "/status/updatedNumberScheduled",
             .available_pods = "/status/numberAvailable",
             .revision = "/metadata/annotations/deprecated.daemonset.template.generation",
             .hold = "/spec/updateStrategy/type",
             .hold_value = "OnDelete",
             .hold_reason = "it updates only on delete",
         }},
    {"apps", "v1", "Deployment", KIND_WORKLOAD, .namespaced = true, .template = in_spec,
     .profile_key = "deployments",
     .rollout =
         {
             .wanted_pods = "/spec/replicas",
             .updated_pods = "/status/updatedReplicas",
             .available_pods = "/status/availableReplicas",
             .all_pods = "/status/replicas",
             .revision = "/metadata/annotations/deployment.kubernetes.io~1revision",
             .revision_lags = true,
             .hold = "/spec/paused",
             .hold_value = "true",
             .hold_reason = "it is paused",
         }},
    {"apps", "v1", "StatefulSet", KIND_WORKLOAD, .namespaced = true, .template = in_spec,
     .profile_key = "statefulSets", .profiles_must_name = true,
     .rollout =
         {
             .wanted_pods = "/spec/replicas",
             .updated_pods = "/status/updatedReplicas",
             .available_pods = "/status/availableReplicas",
             .partition = "/spec/updateStrategy/rollingUpdate/partition",
             .revision = "/status/updateRevision",
             .revision_lags = true,
             .hold = "/spec/updateStrategy/type",
             .hold_value = "OnDelete",
             .hold_reason = "it updates only on delete",
         }},
    {"batch", "v1", "CronJob", KIND_WORKLOAD | KIND_ON_REQUEST, .namespaced = true,
     .template = in_job, .profiles_must_name = true, .is_optional = true},
    {RBAC_GROUP, "v1", "ClusterRole", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "v1", "ClusterRoleBinding", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "v1", "Role", KIND_RBAC, .namespaced = true},
    {RBAC_GROUP, "v1", "RoleBinding", KIND_RBAC, .namespaced = true},
    {0},
};
_Static_assert(ARRAY_LEN(kinds) <= MOST_KINDS, "raise MOST_KINDS");

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CHILD(group, version, name, traits) \
    group, version, name, KIND_CHILD | (traits), .namespaced = true, .is_optional = true

static const char *const itself[] = {NULL};

const struct kind child_kinds[] = {
    {CHILD("", "v1", "Pod", KIND_POD), .template = itself},
    {CHILD("", "v1", "Service", 0)},
    {CHILD("", "v1", "ServiceAccount", 0)},
    {CHILD("", "v1", "ConfigMap", 0)},
    {CHILD("", "v1", "PersistentVolumeClaim", KIND_CLAIM), .short_names = NAMES("pvc")},
    {CHILD("policy", "v1", "PodDisruptionBudget", 0),
     .short_names = NAMES("pdb", "disruptionbudget")},
    {CHILD("networking.k8s.io", "v1", "Ingress", KIND_ON_REQUEST)},
    {CHILD("networking.k8s.io", "v1", "NetworkPolicy", KIND_ON_REQUEST),
     .short_names = NAMES("networkpolicies")},
    {CHILD("autoscaling", "v2", "HorizontalPodAutoscaler", KIND_AUTOSCALER)},
    {0},
};

const struct kind owner_kind = {.traits = KIND_OWNER};

const struct kind *kind_find(const char *group, const char *name)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if (text_equal(kind->name, name) && text_equal(kind->group, group)) {
            return kind;
        }
    }
    return NULL;
}

const struct kind *kind_of(const json_object *object)
{
    return kind_find(object_api(object).group, doc_string_at(object, "kind"));
}

const struct kind *kind_of_child_named(const char *name)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if (kind_is(kind, KIND_WORKLOAD) && text_equal(kind->name, name)) {
            return kind;
        }
    }
    for (const struct kind *kind = child_kinds; kind->name != NULL; kind++) {
        if (text_equal(kind->name, name)) {
            return kind;
        }
    }
    return NULL;
}

const struct kind *kind_of_child(const json_object *object)
{
    const struct kind *kind = kind_of_child_named(doc_string_at(object, "kind"));

    return kind != NULL && text_equal(kind->group, object_api(object).group) ? kind : NULL;
}

struct object_key kind_key(const struct kind *kind, const char *namespace, const char *name)
{
    return (struct object_key){kind->group, kind->version, kind->name, namespace, name};
}

json_object *kind_object_new(const struct kind *kind, const char *namespace, const char *name)
{
    AUTO_FREE char *api_version =
        text_format("%s%s%s", kind->group, kind->group[0] != '\0' ? "/" : "", kind->version);

    return object_new(api_version, kind->name, namespace, name);
}

json_object *kind_template(const struct kind *kind, const json_object *workload)
{
    return kind->template != NULL ? doc_object(doc_follow(workload, kind->template)) : NULL;
}

json_object *kind_pod(const struct kind *kind, const json_object *workload)
{
    return doc_object_at(kind_template(kind, workload), "spec");
}

struct kind_path kind_path(const struct kind *kind, const char *path)
{
    bool is_held = text_starts_with(path, HELD_TEMPLATE_PATH);
    bool is_in_template = is_held || text_starts_with(path, TEMPLATE_PATH);
    AUTO_TEXT struct text whole = {0};
    struct kind_path spelt = {""};

    if (is_in_template && kind->template == NULL) {
        return spelt;
    }
    text_append(&whole, is_held ? "/metadata/managedFields/fieldsV1" : "");
    for (size_t i = 0; is_in_template && kind->template[i] != NULL; i++) {
        text_append(&whole, is_held ? "/f:" : "/");
        text_append(&whole, kind->template[i]);
    }
    text_append(&whole, path + is_in_template);
    memcpy(spelt.text, whole.data,
           whole.size < sizeof spelt.text ? whole.size : sizeof spelt.text - 1);
    return spelt;
}

bool kind_is(const struct kind *kind, enum kind_trait trait)
{
    return (kind->traits & trait) != 0;
}

bool kind_rolls(const struct kind *kind)
{
    return kind->rollout.revision != NULL;
}

size_t kind_index(const struct kind *kind)
{
    return kind == &owner_kind ? MOST_KINDS - 1 : (size_t)(kind - kinds);
}
