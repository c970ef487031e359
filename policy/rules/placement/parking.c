#include "policy/rules/placement/parking.h"

#include "model/slot.h"
#include "policy/links/lineage.h"

static const char *strange_os(const json_object *pod)
{
    DOC_EACH_MEMBER (label, doc_at(pod, "nodeSelector")) {
        const char *os = text_or(doc_string(label.value), "");

        if (node_label_is_os(label.key) && !text_equal(os, "linux") && !text_equal(os, "windows")) {
            return os;
        }
    }
    return NULL;
}

static bool selects_no_node(const struct subject *subject, const json_object *workload)
{
    const json_object *pod = kind_pod(subject->kind, workload);
    struct nodes *nodes = subject_nodes(subject);

    return nodes != NULL && nodes_count(nodes) > 0 ? !nodes_selects_any(nodes, pod)
                                                   : strange_os(pod) != NULL;
}

/* An operator's own workload may well be for nodes that this cluster does not have. */
static bool was_placed_by_hand(const struct kind *kind, const json_object *workload)
{
    DOC_EACH_ITEM (entry, doc_at(workload, "metadata", "managedFields")) {
        if ((object_manager_is_by_hand(entry.value) || extras_is_stranger(workload, entry.value)) &&
            (slot_held_by(POD_NODE_SELECTOR, kind, entry.value) != NULL ||
             doc_at(slot_held_by(POD_AFFINITY, kind, entry.value), "f:nodeAffinity") != NULL)) {
            return true;
        }
    }
    return false;
}

/* Whether the owner has each part of its selection that is not commonplace. */
static bool is_owners_wish(struct lineage *lineage)
{
    const json_object *pod = subject_pod(lineage->subject);
    static const struct pod_field *const selecting[] = {POD_NODE_SELECTOR, POD_AFFINITY};
    struct ancestor *owner = lineage_at(lineage, 0);
    const struct owner_fields *fields = ancestor_fields(lineage, owner);
    bool has_all = true;

    for (size_t t = 0; t < ARRAY_LEN(selecting); t++) {
        const struct pod_field *type = selecting[t];
        AUTO_JSON json_object *value =
            subject_adding_rule(lineage->subject)->additions->unmarked_new(doc_at(pod, type->name));
        AUTO_JSON json_object *parts = pod_field_parts_new(value);

        DOC_EACH_ITEM (part, parts) {
            bool is_given =
                type == POD_NODE_SELECTOR
                    ? pod_field_is_commonplace(type, part.value) && strange_os(pod) == NULL
                    : doc_at(part.value, "nodeAffinity") == NULL;

            has_all &= is_given || owner_fields_contain(fields, type, part.value);
        }
    }
    return has_all;
}

static bool is_parked(const struct subject *subject)
{
    const json_object *pod = subject_pod(subject);

    if (subject->writer == NULL) {
        return (strange_os(pod) != NULL || was_placed_by_hand(subject->kind, subject->object)) &&
               selects_no_node(subject, subject->object);
    }
    const json_object *old = kind_pod(subject->kind, subject->old);
    return old != NULL &&
           !(doc_equal(doc_at(pod, "nodeSelector"), doc_at(old, "nodeSelector")) &&
             doc_equal(doc_at(pod, "affinity"), doc_at(old, "affinity"))) &&
           selects_no_node(subject, subject->object) && !selects_no_node(subject, subject->old);
}

void parking_check(const struct subject *subject, struct findings *out)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    /* Where it differs from its owner, that has been said. */
    if (findings_count(out, subject->rule, FINDING_VIOLATION) > 0 ||
        subject_owner(subject) == NULL || !is_parked(subject) || lineage_at(&lineage, 0) == NULL ||
        (subject->writer == NULL && is_owners_wish(&lineage))) {
        return;
    }
    const json_object *selector = doc_at(subject_pod(subject), "nodeSelector");
    struct finding *finding =
        findings_add(out, subject, subject->writer != NULL ? FINDING_ADVICE : FINDING_VIOLATION,
                     POD_SPEC_PATH "/nodeSelector",
                     "it %s parked: its nodeSelector %s and its affinity select no node",
                     subject->writer != NULL ? "would be" : "is", finding_show(selector).text);

    finding_set_remedy(finding, "undo that when it should run again");
    finding_set_values(finding, selector, NULL);
    finding->severity = SEVERITY_HIGH;
}
