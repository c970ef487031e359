#include "policy/rules/toleration/harm.h"

#include <string.h>

#include "model/workload.h"
#include "policy/pods.h"
#include "policy/rules/toleration/crowding.h"

enum {
    RECHECK_S = 30, /* pods and Events are not watched */
    CALM_RECHECK_S = 300,
    MOST_NAMED = 5,
};

static const struct shape event_shape[] = {{"message", NULL}, {0}};

static struct finding *report(const struct subject *subject, const struct ledger *ledger,
                              const char *harm, struct findings *out)
{
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, ADDED_TOLERATIONS_PATH,
                     "Holdfast added %s, %s", finding_show(ledger->kept.tolerations).text, harm);

    finding->severity = SEVERITY_HIGH;
    return finding_set_remedy(finding, "to take that out, " TO_UNDO);
}

static bool blames_additions(const void *context, const json_object *event)
{
    const struct ledger *ledger = context;
    const char *message = text_or(doc_string_at(event, "message"), "");

    DOC_EACH_ITEM (own, doc_at(ledger->own, "tolerations")) {
        const char *key = doc_string_at(own.value, "key");

        if (!text_is_empty(key) && strstr(message, key) != NULL) {
            return false;
        }
    }
    return strcasestr(message, "tolerat") != NULL ||
           (ledger->kept.fence != 0 && strcasestr(message, "affinity") != NULL);
}

/* Only the DaemonSet controller's Event says why a pod does not exist. */
static void report_refusal(const struct subject *subject, const struct ledger *ledger,
                           struct findings *out)
{
    AUTO_FREE char *selector =
        text_format("reason=FailedCreate,involvedObject.uid=%s",
                    text_or(doc_string_at(subject->object, "metadata", "uid"), ""));
    struct list_query query = {{"", "v1", "Event", .namespace = subject->namespace},
                               .accepts = blames_additions,
                               .filter = ledger,
                               .shape = event_shape,
                               .field_selector = selector,
                               .most = 1};
    AUTO_JSON json_object *events = lookup_list_new(subject->lookup, &query);

    if (doc_is_empty(events)) {
        return;
    }
    AUTO_FREE char *harm = text_format("and its pods are refused: %.400s",
                                       doc_string_at(doc_item(events, 0), "message"));
    report(subject, ledger, harm, out);
}

/* Where no pod is ready on its own nodes either, the nodes are not the cause. */
static bool fails_everywhere(struct nodes *nodes, const struct needs *own, const json_object *pods)
{
    bool has_own = false;

    DOC_EACH_ITEM (pod, pods) {
        if (nodes_admit(nodes, own, text_or(pods_node_name(pod.value), ""))) {
            if (pods_is_ready(pod.value)) {
                return false;
            }
            has_own = true;
        }
    }
    return has_own;
}

static void report_ailing_pods(const struct subject *subject, const struct ledger *ledger,
                               const struct needs *own, struct nodes *nodes, struct findings *out)
{
    AUTO_JSON json_object *pods = NULL;
    AUTO_TEXT_LIST struct text_list harm = {.most = MOST_NAMED};
    struct error ignored;

    pods_lookup(subject->lookup, subject->object, subject->namespace, AGE_RECENT, &pods, &ignored);
    bool only_pending = fails_everywhere(nodes, own, pods);
    text_append(&harm.text, "which brings it to nodes where its pod does not run: ");
    DOC_EACH_ITEM (pod, pods) {
        const char *node = text_or(pods_node_name(pod.value), "");
        const char *ailment = pods_ailment(pod.value, subject->now);

        if (ailment != NULL && (!only_pending || pods_is_unschedulable(pod.value)) &&
            !nodes_admit(nodes, own, node) && !nodes_is_in_transit(nodes, node)) {
            text_list_add(&harm, "%s (%s)", node, ailment);
        }
    }
    if (harm.count > 0) {
        report(subject, ledger, harm.text.data, out);
    }
}

static void report_taken_port(const struct subject *subject, const struct ledger *ledger,
                              const struct needs *own, struct nodes *nodes, struct findings *out)
{
    struct needs all = needs_view(own, subject_pod(subject));
    AUTO_JSON json_object *waiting = crowding_waiting_pods_new(subject);

    DOC_EACH_ITEM (other, waiting) {
        const char *node = pods_node_name(other.value);
        AUTO_FREE char *port = fit_shared_port_new(own, other.value);

        if (node != NULL && port != NULL && nodes_admit(nodes, &all, node) &&
            !nodes_admit(nodes, own, node)) {
            AUTO_FREE char *harm = text_format(
                "which brings it to %s, where pod %s/%s is Pending and needs the same host port %s",
                node, text_or(object_namespace(other.value), ""), object_name(other.value), port);

            report(subject, ledger, harm, out);
            return;
        }
    }
}

static bool reaches_more(const struct subject *subject, const struct needs *own)
{
    struct needs all = needs_view(own, subject_pod(subject));
    AUTO_NODE_SELECTION struct node_selection nodes = lookup_select_nodes(subject->lookup, &all);

    for (size_t i = 0; i < nodes.count; i++) {
        const struct node_class *class = nodes.groups[i].class;

        if (nodes.groups[i].count > 0 &&
            fit_taint(own, doc_at(own->spec, "tolerations"), class) != NULL &&
            fit_taint(own, doc_at(all.spec, "tolerations"), class) == NULL) {
            return true;
        }
    }
    return false;
}

/* A healthy DaemonSet costs no request, unless additions have brought its host port somewhere. */
void harm_check(const struct subject *subject, struct findings *out)
{
    bool ails = workload_unavailable_pods(subject->kind, subject->object) > 0;
    bool has_port = needs_host_port(subject_pod(subject));

    if ((!ails && !has_port) || !ledger_has_entries(subject) || ledger_is_too_long(subject)) {
        return;
    }
    AUTO_LEDGER struct ledger ledger = ledger_of(subject, NULL);
    AUTO_NEEDS struct needs own = subject_needs(subject, ledger.own);
    bool lacks_pods = doc_int_at(subject->object, "status", "currentNumberScheduled") <
                      workload_wanted_pods(subject->kind, subject->object);
    struct nodes *nodes = reaches_more(subject, &own) ? subject_nodes(subject) : NULL;
    size_t first = out->count;

    if (doc_is_empty(ledger.kept.tolerations) || (!lacks_pods && nodes == NULL)) {
        return;
    }
    findings_recheck_at(out, subject->now + (ails ? RECHECK_S : CALM_RECHECK_S));
    if (lacks_pods) {
        report_refusal(subject, &ledger, out);
    }
    if (out->count == first && nodes != NULL && ails) {
        report_ailing_pods(subject, &ledger, &own, nodes, out);
    }
    if (out->count == first && nodes != NULL && has_port) {
        report_taken_port(subject, &ledger, &own, nodes, out);
    }
}
