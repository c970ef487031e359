#include "model/known_settings.h"

#include <ctype.h>

#include "model/quantity.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define IN_POD(key) LIST(POD_SPEC_PATH "/" key)
#define IN_CONTAINER(key) LIST(CONTAINER_PATH "/" key)
#define IN_CLAIM(key) LIST("/spec/volumeClaimTemplates/*/spec/" key, "/spec/" key)

#define STORAGE_WORDS \
    "storage", "volume", "pvc", "persistence", "persistent", "disk", "claim", "store"
#define CLAIM_WORDS .own_words = LIST(STORAGE_WORDS, "data", "resources", "requests")
#define PROBE_MEMBERS                                                                           \
    .members = LIST("exec", "httpGet", "tcpSocket", "grpc", "initialDelaySeconds",              \
                    "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"), \
    .own_words = LIST("probe")
#define OF_BUDGET                                                                    \
    .kind = "PodDisruptionBudget", .own_words = LIST("pdb", "disruption", "budget"), \
    .needs_own_word = true
#define OF_SERVICE .kind = "Service", .own_words = LIST("service")

const struct known_setting known_settings[] = {
    {LIST("replicas", "replicaCount", "replicasCount", "instances", "nodes", "members", "size",
          "count"),
     IS_NUMBER, .places = LIST("/spec/replicas"),
     .own_words = LIST("member", "layout", "topology", "number", "num", "of"),
     .foreign_words = LIST("shard", "config", "configuration", "setting", "parameter", "extra",
                           "additional", STORAGE_WORDS)},
    {LIST("size", "storage", "capacity"), IS_QUANTITY,
     .places = IN_CLAIM("resources/requests/storage"), CLAIM_WORDS, .needs_own_word = true},
    {LIST("envVars", "envVariables", "environmentVariables", "env", "envs", "environment"),
     IS_NAMED_ITEMS | IS_STRING_MAP, .places = IN_CONTAINER("env"),
     .members = LIST("name", "value", "valueFrom")},

    {LIST("args", "arguments", "flags", "command"), IS_STRINGS,
     .places = LIST(CONTAINER_PATH "/args", CONTAINER_PATH "/command")},
    {LIST("podLabels"), IS_STRING_MAP, .places = LIST(TEMPLATE_PATH "/metadata/labels")},
    {LIST("podAnnotations"), IS_STRING_MAP, .places = LIST(TEMPLATE_PATH "/metadata/annotations")},
    {LIST("labels"), IS_STRING_MAP,
     .places = LIST("/metadata/labels", TEMPLATE_PATH "/metadata/labels"),
     .foreign_words = LIST("node", "workload", "runtime")},
    {LIST("annotations"), IS_STRING_MAP,
     .places = LIST("/metadata/annotations", TEMPLATE_PATH "/metadata/annotations"),
     .foreign_words = LIST("node", "workload", "runtime")},
    {LIST("containerSecurityContext"), IS_MAP, .places = IN_CONTAINER("securityContext")},
    {LIST("securityContext"), IS_MAP,
     .places = LIST(POD_SPEC_PATH "/securityContext", CONTAINER_PATH "/securityContext")},
    {LIST("livenessProbe", "livenessProbes", "liveness"), IS_MAP,
     .places = IN_CONTAINER("livenessProbe"), PROBE_MEMBERS},
    {LIST("readinessProbe", "readinessProbes", "readiness"), IS_MAP,
     .places = IN_CONTAINER("readinessProbe"), PROBE_MEMBERS},
    {LIST("startupProbe", "startupProbes"), IS_MAP, .places = IN_CONTAINER("startupProbe"),
     PROBE_MEMBERS},
    {LIST("lifecycle"), IS_MAP, .places = IN_CONTAINER("lifecycle"),
     .members = LIST("postStart", "preStop")},
    {LIST("pullPolicy"), IS_NAME, .places = IN_CONTAINER("imagePullPolicy"),
     .values = LIST("Always", "IfNotPresent", "Never"), .own_words = LIST("image")},
    {LIST("pullSecrets", "pullSecret"), IS_NAMED_ITEMS | IS_STRINGS | IS_NAME | IS_MAP,
     .places = IN_POD("imagePullSecrets"), .members = LIST("name"), .own_words = LIST("image")},
    {LIST("volumeMounts"), IS_NAMED_ITEMS, .places = IN_CONTAINER("volumeMounts"),
     .members = LIST("name", "mountPath", "subPath", "readOnly")},
    {LIST("volumes"), IS_NAMED_ITEMS, .places = IN_POD("volumes"),
     .members = LIST("name", "emptyDir", "hostPath", "configMap", "secret", "projected", "csi",
                     "nfs", "persistentVolumeClaim"),
     .own_words = LIST("sidecar")},
    {LIST("emptyDir"), IS_MAP, .places = IN_POD("volumes/*/emptyDir"),
     .members = LIST("medium", "sizeLimit"), CLAIM_WORDS},
    {LIST("storageClassName", "storageClass"), IS_NAME, .places = IN_CLAIM("storageClassName"),
     CLAIM_WORDS},
    {LIST("serviceAccountName", "serviceAccount"), IS_NAME, .places = IN_POD("serviceAccountName")},
    {LIST("hostNetwork"), IS_TRUTH, .places = IN_POD("hostNetwork")},
    {LIST("dnsPolicy"), IS_NAME, .places = IN_POD("dnsPolicy"),
     .values = LIST("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")},
    {LIST("dnsConfig"), IS_MAP, .places = IN_POD("dnsConfig"),
     .members = LIST("nameservers", "searches", "options")},
    {LIST("schedulerName"), IS_NAME, .places = IN_POD("schedulerName")},
    {LIST("terminationGracePeriodSeconds", "terminationGracePeriod", "gracePeriod"), IS_NUMBER,
     .places = IN_POD("terminationGracePeriodSeconds")},
    {LIST("updateStrategy", "strategy"), IS_NAME | IS_MAP,
     .places = LIST("/spec/updateStrategy", "/spec/strategy"),
     .members = LIST("type", "rollingUpdate"),
     .values = LIST("RollingUpdate", "OnDelete", "Recreate")},
    {LIST("revisionHistoryLimit"), IS_NUMBER, .places = LIST("/spec/revisionHistoryLimit")},
    {LIST("minReadySeconds"), IS_NUMBER, .places = LIST("/spec/minReadySeconds")},

    {LIST("type"), IS_NAME, .places = LIST("/spec/type"), OF_SERVICE, .needs_own_word = true,
     .values = LIST("ClusterIP", "NodePort", "LoadBalancer")},
    {LIST("loadBalancerIP"), IS_NAME, .places = LIST("/spec/loadBalancerIP"), OF_SERVICE},
    {LIST("loadBalancerSourceRanges"), IS_STRINGS, .places = LIST("/spec/loadBalancerSourceRanges"),
     OF_SERVICE},
    {LIST("externalTrafficPolicy"), IS_NAME, .places = LIST("/spec/externalTrafficPolicy"),
     OF_SERVICE},
    {LIST("sessionAffinity"), IS_NAME, .places = LIST("/spec/sessionAffinity"), OF_SERVICE},
    {LIST("minAvailable"), IS_NUMBER | IS_NAME, .places = LIST("/spec/minAvailable"), OF_BUDGET},
    {LIST("maxUnavailable"), IS_NUMBER | IS_NAME, .places = LIST("/spec/maxUnavailable"),
     OF_BUDGET},
    {LIST("ingressClassName"), IS_NAME, .places = LIST("/spec/ingressClassName"),
     .kind = "Ingress"},
    {LIST("schedule"), IS_NAME, .places = LIST("/spec/schedule"), .kind = "CronJob"},
    {0},
};

static bool is_among(const char *const *listed, const char *text)
{
    return listed == NULL || text_matches_any(listed, text);
}

static unsigned types_of(const json_object *value)
{
    const char *text = doc_string(value);
    bool are_strings = true;
    bool are_named = true;

    DOC_EACH_MEMBER (member, value) {
        are_strings = are_strings && doc_string(member.value) != NULL;
    }
    DOC_EACH_ITEM (item, value) {
        are_strings = are_strings && doc_string(item.value) != NULL;
        are_named = are_named && !text_is_empty(doc_string_at(item.value, "name"));
    }
    switch (json_object_get_type(value)) {
    case json_type_boolean:
        return IS_TRUTH;
    case json_type_int:
        return IS_NUMBER;
    case json_type_object:
        return IS_MAP | (are_strings ? IS_STRING_MAP : 0U);
    case json_type_array:
        return (are_strings ? IS_STRINGS : 0U) | (are_named ? IS_NAMED_ITEMS : 0U);
    default:
        if (text_is_empty(text) || strpbrk(text, "${\n") != NULL) {
            return 0;
        }
        return quantity_amount(value) > 0 && isalpha((unsigned char)text[strlen(text) - 1])
                   ? IS_QUANTITY
                   : IS_NAME;
    }
}

/* An item with more is of a type of the operator's own, and not Kubernetes'. */
static bool has_only_members(const struct known_setting *setting, const json_object *list)
{
    DOC_EACH_ITEM (item, list) {
        DOC_EACH_MEMBER (member, item.value) {
            if (!is_among(setting->members, member.key) && doc_string(member.value) != NULL) {
                return false;
            }
        }
    }
    return true;
}

static json_object *members_new(const struct known_setting *setting, const json_object *map)
{
    json_object *kept = doc_object_new();

    DOC_EACH_MEMBER (member, map) {
        if (is_among(setting->members, member.key) && !text_equal(member.key, "enabled")) {
            doc_set(kept, member.key, doc_share(member.value));
        }
    }
    return kept;
}

static json_object *variables_new(const json_object *map)
{
    json_object *list = doc_array_new();

    DOC_EACH_MEMBER (member, map) {
        json_object *variable = doc_object_new();

        doc_set_string(variable, "name", member.key);
        doc_set(variable, "value", doc_share(member.value));
        doc_append(list, variable);
    }
    return list;
}

json_object *known_setting_read_new(const struct known_setting *setting, const json_object *value)
{
    unsigned types = types_of(value) & setting->types;
    const char *choice = text_or(doc_string(value), doc_string_at(value, "type"));

    if (types == 0 || (choice != NULL && !is_among(setting->values, choice)) ||
        !has_only_members(setting, value)) {
        return NULL;
    }
    if (setting == KNOWN_VARIABLES && types == IS_STRING_MAP) {
        return variables_new(value);
    }
    if (types == IS_NAMED_ITEMS) {
        json_object *list = doc_array_new();

        DOC_EACH_ITEM (item, value) {
            doc_append(list, members_new(setting, item.value));
        }
        return list;
    }
    return types == IS_MAP ? members_new(setting, value) : doc_share(value);
}

bool known_setting_fits(const struct known_setting *setting, const struct kind *kind)
{
    const char *place = setting->places[0];

    if (setting->kind != NULL) {
        return text_equal(setting->kind, kind->name);
    }
    if (text_starts_with(place, "/spec/volumeClaim")) {
        return kind_is(kind, KIND_CLAIM) || kind->rollout.partition != NULL;
    }
    if (text_starts_with(place, "/metadata")) {
        return !kind_is(kind, KIND_AUTOSCALER);
    }
    return place[0] == '/' && setting != KNOWN_REPLICAS ? kind_rolls(kind) : kind->template != NULL;
}
