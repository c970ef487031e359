#include "policy/pods.h"

#include "base/clock.h"
#include <string.h>

#include "model/scheduling.h"

enum {
    STARTING_S = 300
};

static const struct shape container_status_shape[] = {
    {"state", SHAPE({"running", NULL}, {"waiting", SHAPE({"reason", NULL})})}, {0}};

const struct shape pod_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"creationTimestamp", NULL},
                       {"resourceVersion", NULL}, {"deletionTimestamp", NULL}, {"labels", NULL},
                       {"ownerReferences", SHAPE({"name", NULL}, {"controller", NULL})})},
    {"spec", SHAPE({"nodeName", NULL}, {"affinity", SHAPE({"nodeAffinity", NULL})})},
    {"status", SHAPE({"phase", NULL}, {"containerStatuses", container_status_shape},
                     {"initContainerStatuses", container_status_shape},
                     {"conditions", SHAPE({"type", NULL}, {"status", NULL}, {"reason", NULL},
                                          {"message", NULL})})},
    {0},
};

/* A Deployment's belong to a ReplicaSet, which is named after it and their template's hash. */
char *pods_workload_name_new(const json_object *pod)
{
    const char *parent = text_or(doc_string_at(object_controller(pod), "name"), "");
    const char *hash = object_label(pod, "pod-template-hash");
    AUTO_FREE char *suffix = text_format("%s%s", hash != NULL ? "-" : "", text_or(hash, ""));

    return text_ends_with(parent, suffix)
               ? text_format("%.*s", (int)(strlen(parent) - strlen(suffix)), parent)
               : NULL;
}

char *pods_term_new(const char *namespace, const char *workload)
{
    return text_format("pods/%s/%s", text_or(namespace, ""), text_or(workload, ""));
}

static bool is_its_pod(const void *workload, const json_object *pod)
{
    const char *phase = doc_string_at(pod, "status", "phase");
    AUTO_FREE char *name = pods_workload_name_new(pod);

    /* A Deployment and a StatefulSet may have one name. */
    DOC_EACH_MEMBER (label, doc_at(workload, "spec", "selector", "matchLabels")) {
        if (!doc_equal(label.value, doc_at(pod, "metadata", "labels", label.key))) {
            return false;
        }
    }
    return !object_is_terminating(pod) && !text_equal(phase, "Succeeded") && name != NULL &&
           text_equal(name, object_name(workload));
}

static bool is_its_living_pod(const void *workload, const json_object *pod)
{
    return !pods_has_failed(pod) && is_its_pod(workload, pod);
}

bool pods_has_failed(const json_object *pod)
{
    return text_equal(doc_string_at(pod, "status", "phase"), "Failed");
}

bool pods_is_ready(const json_object *pod)
{
    return text_equal(doc_string_at(object_condition(pod, "Ready"), "status"), "True");
}

bool pods_is_unschedulable(const json_object *pod)
{
    return text_equal(doc_string_at(object_condition(pod, "PodScheduled"), "reason"),
                      "Unschedulable");
}

const char *pods_ailment(const json_object *pod, time_t now)
{
    time_t created = now;

    if (pods_is_ready(pod)) {
        return NULL;
    }
    if (pods_is_unschedulable(pod)) {
        return "Pending";
    }
    for (const char *const *list = DOC_PATH("initContainerStatuses", "containerStatuses");
         *list != NULL; list++) {
        DOC_EACH_ITEM (status, doc_at(pod, "status", *list)) {
            const char *reason = doc_string_at(status.value, "state", "waiting", "reason");

            if (text_ends_with(reason, "BackOff") || text_starts_with(reason, "Err") ||
                text_ends_with(reason, "Error")) {
                return reason;
            }
        }
    }
    clock_parse(doc_string_at(pod, "metadata", "creationTimestamp"), &created);
    return now - created > STARTING_S ? "not ready" : NULL;
}

const char *pods_node_name(const json_object *pod)
{
    const json_object *terms =
        doc_at(scheduling_required_affinity(doc_at(pod, "spec")), "nodeSelectorTerms");
    const json_object *field = doc_item(doc_at(doc_item(terms, 0), "matchFields"), 0);

    return text_or(doc_string_at(pod, "spec", "nodeName"),
                   doc_string(doc_item(doc_at(field, "values"), 0)));
}

/* The query comes with what differs from one lookup to the next. */
static enum lookup_status look_up(struct lookup *lookup, const json_object *workload,
                                  const char *namespace, struct list_query query, json_object **out,
                                  struct error *why)
{
    AUTO_FREE char *term = pods_term_new(namespace, object_name(workload));
    AUTO_TEXT struct text selector = {0};

    DOC_EACH_MEMBER (label, doc_at(workload, "spec", "selector", "matchLabels")) {
        text_printf(&selector, "%s%s=%s", selector.size > 0 ? "," : "", label.key,
                    text_or(doc_string(label.value), ""));
    }
    query.collection = (struct object_key){"", "v1", "Pod", .namespace = namespace};
    query.term = term;
    query.label_selector = selector.data;
    query.filter = workload;
    query.shape = pod_shape;
    return lookup_list(lookup, &query, out, why);
}

enum lookup_status pods_lookup(struct lookup *lookup, const json_object *workload,
                               const char *namespace, enum lookup_age age, json_object **out,
                               struct error *why)
{
    return look_up(lookup, workload, namespace,
                   (struct list_query){.accepts = is_its_living_pod, .age = age}, out, why);
}

enum lookup_status pods_lookup_with_failed(struct lookup *lookup, const json_object *workload,
                                           const char *namespace, size_t most, json_object **out,
                                           struct error *why)
{
    return look_up(lookup, workload, namespace,
                   (struct list_query){.accepts = is_its_pod, .most = most}, out, why);
}
