#include "policy/rules/toleration/new_taints.h"

#include "base/json/shape.h"
#include "model/fit.h"
#include "model/tolerations.h"

enum {
    /* The API server cuts warnings short once they are long together. */
    MOST_NAMED = 20,
    /* Of the effect NoExecute. Each is held against all the old taints and all the pods. */
    MOST_TAINTS = 64,
    /* Far more than a node has room for. */
    MOST_PODS = 1000,
};

static const struct shape agent_pod_shape[] = {
    {"metadata",
     SHAPE({"namespace", NULL}, {"deletionTimestamp", NULL}, {"ownerReferences", NULL})},
    {"spec", SHAPE({"tolerations", NULL})},
    {0},
};

static const struct kind *agent_kind(void)
{
    return kind_find("apps", "DaemonSet");
}

static struct shape *daemonset_shape_new(void)
{
    AUTO_JSON json_object *paths = doc_array_new();

    doc_append(paths, doc_string_new("/metadata/uid"));
    doc_append(paths, doc_string_new(kind_path(agent_kind(), TOLERATIONS_PATH).text));
    return shape_new(paths);
}

static bool is_agent_pod(const void *filter, const json_object *pod)
{
    const json_object *owner = object_controller(pod);

    (void)filter;
    return !object_is_terminating(pod) &&
           text_equal(doc_string_at(owner, "apiVersion"), "apps/v1") &&
           text_equal(doc_string_at(owner, "kind"), agent_kind()->name);
}

static bool owns(const json_object *daemonset, const json_object *pod)
{
    return text_equal(doc_string_at(object_controller(pod), "uid"),
                      doc_string_at(daemonset, "metadata", "uid"));
}

static bool owns_any(const void *pods, const json_object *daemonset)
{
    DOC_EACH_ITEM (pod, pods) {
        if (owns(daemonset, pod.value)) {
            return true;
        }
    }
    return false;
}

static bool tolerates(const json_object *spec, const struct taint *taint)
{
    return fit_tolerates(&(struct needs){spec, .is_daemon = true}, doc_at(spec, "tolerations"),
                         taint);
}

/* The taint manager goes by the pod, and the DaemonSet controller by the template. */
static bool is_evicted(const json_object *pod, const json_object *daemonsets,
                       const struct taint *taint)
{
    DOC_EACH_ITEM (daemonset, daemonsets) {
        if (owns(daemonset.value, pod) &&
            !tolerates(kind_pod(agent_kind(), daemonset.value), taint)) {
            return true;
        }
    }
    return !tolerates(doc_at(pod, "spec"), taint);
}

static void warn_of(const char *node, const struct taint *taint, const json_object *pods,
                    const json_object *daemonsets, json_object *warnings)
{
    AUTO(table_done) struct table evicted = {0};
    AUTO_TEXT_LIST struct text_list names = {.most = MOST_NAMED};

    DOC_EACH_ITEM (pod, pods) {
        AUTO_FREE char *name =
            text_format("%s/%s", text_or(object_namespace(pod.value), ""),
                        text_or(doc_string_at(object_controller(pod.value), "name"), ""));

        if (!table_has(&evicted, name) && is_evicted(pod.value, daemonsets, taint)) {
            table_put(&evicted, name, NULL);
            text_list_add(&names, "%s", name);
        }
    }
    if (names.count > 0) {
        AUTO_FREE char *warning = text_format(
            "Node %s: the taint %s%s%s:%s evicts the pod%s of DaemonSet%s %s; to keep an agent "
            "there, have it tolerate the taint first",
            node, taint->key, taint->value[0] != '\0' ? "=" : "", taint->value, taint->effect,
            names.count > 1 ? "s" : "", names.count > 1 ? "s" : "", names.text.data);

        doc_append(warnings, doc_string_new(warning));
    }
}

/* Only pods tell who is there: an agent stays under a NoSchedule taint that came after it. Of the
 * DaemonSets it keeps only theirs, so that memory does not grow with the cluster. */
static bool find_agents(struct lookup *lookup, const char *node, json_object **pods,
                        json_object **daemonsets, struct error *why)
{
    AUTO_FREE char *selector = text_format("spec.nodeName=%s", node);
    struct list_query on_node = {{"", "v1", .kind = "Pod"}, .field_selector = selector,
                                 .accepts = is_agent_pod,   .shape = agent_pod_shape,
                                 .age = AGE_RECENT,         .most = MOST_PODS};

    if (lookup_list(lookup, &on_node, pods, why) != LOOKUP_FOUND) {
        return false;
    }
    struct shape *shape = daemonset_shape_new();
    struct list_query owners = {kind_key(agent_kind(), NULL, NULL), .accepts = owns_any,
                                .filter = *pods, .shape = shape, .age = AGE_RECENT};

    /* If they cannot be listed, the pods alone are right but for a rollout. */
    *daemonsets = doc_is_empty(*pods) ? NULL : lookup_list_new(lookup, &owners);
    shape_free(shape);
    return true;
}

json_object *new_taints_warnings_new(struct lookup *lookup, const json_object *old,
                                     const json_object *node)
{
    AUTO(node_class_done) struct node_class before = node_class_of(old);
    AUTO(node_class_done) struct node_class after = node_class_of(node);
    AUTO_JSON json_object *pods = NULL;
    AUTO_JSON json_object *daemonsets = NULL;
    const char *name = text_or(object_name(node), "");
    json_object *warnings = doc_array_new();
    size_t evicting = 0;
    struct error why;

    for (size_t i = 0; i < after.taint_count && evicting < MOST_TAINTS; i++) {
        const struct taint *taint = &after.taints[i];

        if (!taint_evicts(taint) || node_class_find_taint(&before, taint) != NULL) {
            continue;
        }
        evicting++;
        if (pods == NULL && !find_agents(lookup, name, &pods, &daemonsets, &why)) {
            AUTO_FREE char *warning = text_format(
                "Node %s: Holdfast cannot tell which agents this evicts: %s", name, why.message);

            doc_append(warnings, doc_string_new(warning));
            break;
        }
        warn_of(name, taint, pods, daemonsets, warnings);
    }
    return warnings;
}
