#include "audit/cluster/pods.h"

#include <stdlib.h>

#include "base/json/build.h"
#include "policy/pods.h"

struct workload_pods {
    size_t count;
    struct abridged **texts;
};

struct namespace_pods {
    struct phrasebook *phrases;
    size_t questions;
    bool is_listed;
    struct table by_workload_name;
};

static void workload_pods_free(void *value)
{
    struct workload_pods *pods = value;

    for (size_t i = 0; i < pods->count; i++) {
        free(pods->texts[i]);
    }
    free(pods->texts);
    free(pods);
}

static void namespace_pods_free(void *value)
{
    table_done(&((struct namespace_pods *)value)->by_workload_name);
    free(value);
}

void cluster_pods_done(struct cluster_pods *pods)
{
    table_done(&pods->namespaces);
    phrasebook_done(&pods->phrases);
}

static bool keep(void *context, json_object *pod)
{
    struct namespace_pods *namespace = context;
    AUTO_FREE char *name = pods_workload_name_new(pod);

    if (text_is_empty(name)) {
        return true;
    }
    struct workload_pods *pods = table_get(&namespace->by_workload_name, name);
    if (pods == NULL) {
        pods = memory_new(sizeof *pods);
        table_put(&namespace->by_workload_name, name, pods);
    }
    pods->texts = memory_grow(pods->texts, pods->count, sizeof(struct abridged *));
    pods->texts[pods->count++] = phrasebook_abridge(namespace->phrases, doc_print(pod));
    return true;
}

static const struct namespace_pods *ask_about(struct cluster_pods *pods, const char *name)
{
    struct namespace_pods *namespace = table_get(&pods->namespaces, name);

    if (namespace == NULL) {
        namespace = memory_new(sizeof *namespace);
        *namespace = (struct namespace_pods){&pods->phrases,
                                             .by_workload_name.free_value = workload_pods_free};
        pods->namespaces.free_value = namespace_pods_free;
        table_put(&pods->namespaces, name, namespace);
    }
    if (namespace->questions++ == MOST_SINGLE_POD_LISTS) {
        struct object_key ref = {"", "v1", "Pod", name, NULL};
        struct kube_list list = {.shape = pod_shape,
                                 .page_items = KUBE_BULK_PAGE_ITEMS,
                                 .page_timeout_ms = pods->timeout_ms,
                                 .visit = keep,
                                 .context = namespace};
        struct error ignored;

        namespace->is_listed = kube_list(pods->client, &ref, &list, NULL, &ignored) == KUBE_OK;
    }
    return namespace;
}

/* A Deployment and a StatefulSet may have one name. */
static bool selects(const json_object *workload, const json_object *pod)
{
    DOC_EACH_MEMBER (label, doc_at(workload, "spec", "selector", "matchLabels")) {
        if (!doc_equal(label.value, doc_at(pod, "metadata", "labels", label.key))) {
            return false;
        }
    }
    return true;
}

json_object *cluster_pods_find_new(struct cluster_pods *pods, const struct lookup_key *key)
{
    const struct namespace_pods *namespace = ask_about(pods, text_or(key->namespace, ""));

    if (!namespace->is_listed) {
        return NULL;
    }
    const struct workload_pods *named =
        table_get(&namespace->by_workload_name, object_name(key->filter));
    json_object *found = doc_array_new();
    for (size_t i = 0;
         named != NULL && i < named->count && (key->most == 0 || doc_count(found) < key->most);
         i++) {
        AUTO_FREE char *text = abridged_text_new(named->texts[i]);
        AUTO_JSON json_object *pod = build_tree(text);

        if (selects(key->filter, pod) && key->accepts(key->filter, pod)) {
            doc_append(found, STEAL(pod));
        }
    }
    return found;
}
