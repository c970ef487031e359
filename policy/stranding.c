#include "policy/stranding.h"

#include "model/scheduling.h"

/* For how many of its replicas there is a place, where they keep apart. */
static size_t count_places(struct nodes *nodes, const struct kind *kind,
                           const json_object *workload)
{
    const json_object *pod = kind_pod(kind, workload);
    const json_object *labels = doc_at(kind_template(kind, workload), "metadata", "labels");
    int64_t replicas = doc_int_at(workload, "spec", "replicas");
    size_t places = replicas > 1 ? (size_t)replicas : 1;

    if (scheduling_takes_host_port(pod)) {
        places = nodes_count_places(nodes, pod, false, NULL, places);
    }
    DOC_EACH_ITEM (term, doc_at(pod, "affinity", "podAntiAffinity",
                                "requiredDuringSchedulingIgnoredDuringExecution")) {
        if (scheduling_repels(term.value, labels)) {
            places = nodes_count_places(nodes, pod, false, doc_string_at(term.value, "topologyKey"),
                                        places);
        }
    }
    return places;
}

bool change_strands_pods(struct nodes *nodes, const struct kind *kind, const json_object *before,
                         const json_object *after)
{
    bool is_daemon = kind_is(kind, KIND_PER_NODE);

    return nodes_count(nodes) > 0 &&
           (nodes_count_places(nodes, kind_pod(kind, after), is_daemon, NULL, 1) == 0 ||
            (!is_daemon && count_places(nodes, kind, after) < count_places(nodes, kind, before)));
}
