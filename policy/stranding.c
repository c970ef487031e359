#include "policy/stranding.h"

#include "base/json/pointer.h"

/* Whether a term of pod anti-affinity selects pods with these labels. */
static bool is_repelled(const json_object *term, const json_object *labels)
{
    const json_object *selector = doc_at(term, "labelSelector");
    bool matches = selector != NULL;

    DOC_EACH_MEMBER (label, doc_at(selector, "matchLabels")) {
        matches &= doc_equal(label.value, doc_at(labels, label.key));
    }
    DOC_EACH_ITEM (item, doc_at(selector, "matchExpressions")) {
        matches &= scheduling_satisfies(
            item.value, doc_string_at(labels, text_or(doc_string_at(item.value, "key"), "")));
    }
    return matches;
}

/* For how many of its replicas there is a place, where they keep apart. */
static size_t count_places(const struct subject *subject, const json_object *workload,
                           const struct needs *needs)
{
    struct nodes *nodes = subject_nodes(subject);
    const json_object *labels =
        doc_at(kind_template(subject->kind, workload), "metadata", "labels");
    int64_t replicas = doc_int_at(workload, "spec", "replicas");
    size_t places = replicas > 1 ? (size_t)replicas : 1;

    if (needs_host_port(needs->spec)) {
        places = nodes_count_places(nodes, needs, NULL, places);
    }
    DOC_EACH_ITEM (term, doc_at(needs->spec, "affinity", "podAntiAffinity",
                                "requiredDuringSchedulingIgnoredDuringExecution")) {
        if (is_repelled(term.value, labels)) {
            places =
                nodes_count_places(nodes, needs, doc_string_at(term.value, "topologyKey"), places);
        }
    }
    return places;
}

/* Why the subject should not be made so, or NULL. */
static const char *objection(const struct subject *subject, const json_object *fixed)
{
    struct nodes *nodes = subject_nodes(subject);

    if (nodes == NULL || nodes_count(nodes) == 0) {
        return NULL;
    }
    AUTO_NEEDS struct needs now = subject_needs(subject, subject_pod(subject));
    AUTO_NEEDS struct needs then = subject_needs(subject, kind_pod(subject->kind, fixed));
    if (then.is_unknown) {
        return "its RuntimeClass cannot be read, so its pods may find no node after that";
    }
    bool strands = nodes_count_places(nodes, &then, NULL, 1) == 0 ||
                   (!then.is_daemon && count_places(subject, fixed, &then) <
                                           count_places(subject, subject->object, &now));
    return strands ? "with that change its pods could run on no node" : NULL;
}

void stranding_weigh(const struct subject *subject, struct findings *findings, size_t first)
{
    AUTO_JSON json_object *fixed = NULL;
    struct error ignored;

    for (size_t i = first; i < findings->count; i++) {
        if (findings->items[i].patch != NULL && findings->items[i].result == FINDING_VIOLATION) {
            fixed = fixed != NULL ? fixed : doc_copy(subject->object);
            patch_apply(fixed, findings->items[i].patch, &ignored);
        }
    }
    const char *why = fixed != NULL && subject_has_pods(subject) ? objection(subject, fixed) : NULL;
    for (size_t i = first; why != NULL && i < findings->count; i++) {
        if (findings->items[i].patch != NULL) {
            findings->items[i].strands_pods = why;
            finding_set_remedy(&findings->items[i],
                               "look at the owner and the nodes first, since %s", why);
        }
    }
}
