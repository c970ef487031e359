#include "policy/rules/toleration/evictions.h"

#include "base/digest.h"
#include "policy/rules/toleration/additions.h"

/* After a restart only the record knows them. */
enum {
    MOST_REMEMBERED = 100
};

static struct digest placement_digest(const json_object *pod)
{
    AUTO_TEXT struct text placement = {0};

    scheduling_append_selection(pod, &placement);
    text_append(&placement, doc_print(doc_at(pod, "tolerations")));
    return digest_of(placement.data);
}

/* Most DaemonSets then need not be looked at when a node changes. */
static bool may_have_been_evicted(const struct subject *subject, const json_object *pod)
{
    AUTO_NODE_SELECTION struct node_selection nodes = subject_select_nodes(subject, pod);

    for (size_t i = 0; i < nodes.count; i++) {
        if (scheduling_evictor(pod, nodes.groups[i].class) != NULL) {
            return true;
        }
    }
    return nodes.locked == NULL;
}

/* The record has the DaemonSet's placement, its resourceVersion when that was first seen, and the
 * nodes. A taint that came before that version evicted nothing. */
json_object *evictions_observe(const struct subject *subject, json_object *memory)
{
    const json_object *pod = object_pod_spec(subject->object);

    if (pod == NULL || additions_withstand(doc_at(pod, "tolerations"), "NoExecute")) {
        json_object_object_del(memory, EVICTIONS_KEY);
        return NULL;
    }
    struct digest digest = placement_digest(pod);
    if (!text_equal(doc_string_at(memory, EVICTIONS_KEY, "placement"), digest.hex)) {
        doc_set(memory, EVICTIONS_KEY, doc_object_new());
        doc_set_string(doc_at(memory, EVICTIONS_KEY), "placement", digest.hex);
        doc_set_int(doc_at(memory, EVICTIONS_KEY), "since", object_version(subject->object));
    }
    json_object *record = doc_at(memory, EVICTIONS_KEY);
    if (!may_have_been_evicted(subject, pod)) {
        json_object_object_del(record, "nodes");
        return NULL;
    }
    struct nodes *nodes = subject_nodes(subject);
    if (nodes == NULL) {
        return doc_share(doc_at(record, "nodes"));
    }
    json_object *evicted =
        nodes_evicted_new(nodes, pod, doc_int_at(record, "since"), doc_at(record, "nodes"));
    json_object_object_del(record, "nodes");
    DOC_EACH_MEMBER (node, evicted) {
        if (doc_count(doc_at(record, "nodes")) < MOST_REMEMBERED) {
            doc_set(doc_ensure_object(record, "nodes"), node.key, doc_share(node.value));
        }
    }
    return evicted;
}
