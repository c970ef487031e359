#include "model/kind.h"

const struct kind kinds[] = {
    {"apps", "DaemonSet", KIND_WORKLOAD | KIND_PER_NODE, .namespaced = true,
     .profile_key = "daemonSets",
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
    {"apps", "Deployment", KIND_WORKLOAD, .namespaced = true, .profile_key = "deployments",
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
    {"apps", "StatefulSet", KIND_WORKLOAD, .namespaced = true, .profile_key = "statefulSets",
     .profiles_must_name = true,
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
    {RBAC_GROUP, "ClusterRole", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "ClusterRoleBinding", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "Role", KIND_RBAC, .namespaced = true},
    {RBAC_GROUP, "RoleBinding", KIND_RBAC, .namespaced = true},
    {0},
};
_Static_assert(ARRAY_LEN(kinds) <= MOST_KINDS, "raise MOST_KINDS");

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
    return kind_find(api_version_split(doc_string_at(object, "apiVersion")).group,
                     doc_string_at(object, "kind"));
}

struct object_key kind_key(const struct kind *kind, const char *namespace, const char *name)
{
    return (struct object_key){kind->group, "v1", kind->name, namespace, name};
}

bool kind_is(const struct kind *kind, enum kind_trait trait)
{
    return (kind->traits & trait) != 0;
}

size_t kind_index(const struct kind *kind)
{
    return kind == &owner_kind ? MOST_KINDS - 1 : (size_t)(kind - kinds);
}
