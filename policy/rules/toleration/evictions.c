#include "policy/rules/toleration/evictions.h"

#include "base/digest.h"
#include "model/workload.h"
#include "policy/rules/toleration/additions.h"

/* After a restart only the record knows them. */
enum {
    MOST_REMEMBERED = 100
};

static struct digest placement_digest(const struct needs *needs)
{
    AUTO_TEXT struct text placement = {0};

    needs_append_selection(needs, &placement);
    text_append(&placement, doc_print(doc_at(needs->spec, "tolerations")));
    return digest_of(placement.data);
}

/* Most DaemonSets then need not be looked at when a node changes. */
static bool may_have_been_evicted(const struct subject *subject, const struct needs *needs)
{
    AUTO_NODE_SELECTION struct node_selection nodes = lookup_select_nodes(subject->lookup, needs);

    for (size_t i = 0; i < nodes.count; i++) {
        if (fit_evictor(needs, nodes.groups[i].class) != NULL) {
            return true;
        }
    }
    return nodes.locked == NULL;
}

/* A taint evicts only what ran before it came. The two watches are not in step, so the start is a
 * moment at which the DaemonSet controller wants a pod on as many nodes as are known to take one.
 */
static void note_start(const struct subject *subject, const struct needs *needs,
                       json_object *record)
{
    struct nodes *nodes = subject_nodes(subject);
    int64_t version = 0;

    if (nodes != NULL &&
        doc_int_at(subject->object, "status", "observedGeneration") >=
            doc_int_at(subject->object, "metadata", "generation") &&
        workload_wanted_pods(subject->kind, subject->object) >=
            (int64_t)nodes_count_running(nodes, needs, &version)) {
        doc_set_int(record, "since", version);
    }
}

json_object *evictions_observe(const struct subject *subject, json_object *memory)
{
    const json_object *pod = subject_pod(subject);

    if (pod == NULL || additions_withstand(doc_at(pod, "tolerations"), "NoExecute")) {
        json_object_object_del(memory, EVICTIONS_KEY);
        return NULL;
    }
    AUTO_NEEDS struct needs needs = subject_needs(subject, pod);
    if (needs.is_unknown) {
        return NULL;
    }
    struct digest digest = placement_digest(&needs);
    if (!text_equal(doc_string_at(memory, EVICTIONS_KEY, "placement"), digest.hex)) {
        doc_set(memory, EVICTIONS_KEY, doc_object_new());
        doc_set_string(doc_at(memory, EVICTIONS_KEY), "placement", digest.hex);
    }
    json_object *record = doc_at(memory, EVICTIONS_KEY);
    if (doc_at(record, "since") == NULL) {
        note_start(subject, &needs, record);
        return NULL;
    }
    if (!may_have_been_evicted(subject, &needs)) {
        json_object_object_del(record, "nodes");
        return NULL;
    }
    struct nodes *nodes = subject_nodes(subject);
    if (nodes == NULL) {
        return doc_share(doc_at(record, "nodes"));
    }
    json_object *evicted =
        nodes_evicted_new(nodes, &needs, doc_int_at(record, "since"), doc_at(record, "nodes"));
    json_object_object_del(record, "nodes");
    DOC_EACH_MEMBER (node, evicted) {
        if (doc_count(doc_at(record, "nodes")) < MOST_REMEMBERED) {
            doc_set(doc_ensure_object(record, "nodes"), node.key, doc_share(node.value));
        }
    }
    return evicted;
}
