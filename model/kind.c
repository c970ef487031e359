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
    {"batch", "v1", "CronJob", KIND_WORKLOAD, .namespaced = true, .template = in_job,
     .profiles_must_name = true, .is_optional = true},
    {RBAC_GROUP, "v1", "ClusterRole", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "v1", "ClusterRoleBinding", KIND_RBAC, .namespaced = false},
    {RBAC_GROUP, "v1", "Role", KIND_RBAC, .namespaced = true},
    {RBAC_GROUP, "v1", "RoleBinding", KIND_RBAC, .namespaced = true},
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
