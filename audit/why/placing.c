#include "audit/why/placing.h"

#include <inttypes.h>

#include "base/json/pointer.h"
#include "model/tolerations.h"
#include "model/workload.h"
#include "policy/links/inference.h"
#include "policy/pods.h"

enum {
    MOST_PODS_SHOWN = 3,
    MOST_NODES_NAMED = 3,
};

/* The owner's list of tolerations that the workload follows. Any other edit would be written back.
 */
static char *toleration_command_new(const struct subject *subject, const char *kubectl,
                                    const char *key)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    struct ancestor *owner = lineage_at(&lineage, 0);
    struct slot slot = slot_before(POD_TOLERATIONS, subject->kind, subject->object);
    bool is_owned = owner != NULL && owner->owner.state == OWNER_FOUND && slot_next(&slot);
    const struct owner_field *field =
        is_owned ? inference_source(&lineage, owner, &slot).field : NULL;
    const json_object *object = is_owned ? owner->owner.object : subject->object;
    AUTO_FREE char *list =
        is_owned ? text_copy(field != NULL ? field->pointer : NULL) : slot_path(&slot);

    if (list == NULL || strchr(list, '=') != NULL) {
        return report_command_new(kubectl, "edit", object,
                                  "  # add a toleration of that taint, which replaces the pods");
    }
    bool has_any = doc_array(pointer_get(object, list)) != NULL;
    AUTO_FREE char *path = text_format("%s%s", list, has_any ? "/-" : "");
    AUTO_JSON json_object *alone = doc_array_new();
    AUTO_JSON json_object *patch = doc_array_new();
    AUTO_TEXT struct text flags = {0};

    doc_append(alone, toleration_new(key, NULL, NULL));
    patch_append(patch, "add", path, doc_share(has_any ? doc_item(alone, 0) : alone));
    text_append(&flags, " --type=json -p ");
    text_append_shell_word(&flags, doc_print(patch));
    text_append(&flags, "  # It replaces the pods, and brings them to every node with that taint.");
    return report_command_new(kubectl, "patch", object, flags.data);
}

static void report_taint(const struct placing *placing, const char *key, const char *start,
                         enum cause cause)
{
    /* Most agents are meant to stay off a control plane. */
    bool is_meant = text_starts_with(key, "node-role.kubernetes.io/");
    AUTO_FREE char *mend =
        is_meant ? NULL
                 : toleration_command_new(placing->subject, placing->inquiry->audit->kubectl, key);

    steps_fault(placing->step, is_meant ? CAUSE_NOTE : cause, mend,
                "%s, because it does not tolerate the taint %s", start, key);
}

static void report_obstacle(const struct placing *placing, struct obstacle obstacle,
                            const char *name, const char *start, enum cause cause)
{
    const char *kubectl = placing->inquiry->audit->kubectl;
    const char *label = doc_string_at(subject_pod(placing->subject), "nodeSelector", obstacle.what);

    if (obstacle.kind == OBSTACLE_TAINT) {
        report_taint(placing, obstacle.what, start, cause);
    } else if (obstacle.kind == OBSTACLE_SELECTOR && label != NULL) {
        AUTO_TEXT struct text mend = {0};

        /* Either may be wrong, and a node's label moves other pods too. */
        text_printf(&mend, "%s get nodes -L ", kubectl);
        text_append_shell_word(&mend, obstacle.what);
        text_append(&mend, "  # and correct the selector, or the node's label");
        steps_fault(placing->step, cause, mend.data,
                    "%s, because its nodeSelector wants the label %s=%s", start, obstacle.what,
                    label);
    } else {
        AUTO_JSON json_object *node = object_new("v1", "Node", NULL, name);
        AUTO_FREE char *mend = report_command_new(kubectl, "describe", node, "");
        AUTO_FREE char *why = text_format(
            obstacle.kind == OBSTACLE_SELECTOR    ? "its %s does not select the node"
            : obstacle.kind == OBSTACLE_IMPOSED   ? "the node selector of its %s rules the node out"
            : obstacle.kind == OBSTACLE_CONDITION ? "the node has the taint %s"
            : obstacle.kind == OBSTACLE_OS        ? "it cannot run on a %s node"
            : obstacle.kind == OBSTACLE_PORT      ? "it clashes on the host port %s"
                                             : "the node has no room for the %s that it requests",
            obstacle.what);

        steps_fault(placing->step, cause, mend, "%s, because %s", start, why);
    }
}

/* Those that hold ports and room there, but for `own`. */
static json_object *neighbours_new(struct inquiry *inquiry, const char *node,
                                   const json_object *own)
{
    AUTO_JSON json_object *pods = inquiry_find_new(
        inquiry, (struct object_key){"", "v1", .kind = "Pod"}, "/spec/nodeName", node);
    json_object *neighbours = doc_array_new();

    DOC_EACH_ITEM (pod, pods) {
        if (!pods_has_failed(pod.value) &&
            !text_equal(doc_string_at(pod.value, "status", "phase"), "Succeeded") &&
            !(text_equal(object_name(pod.value), object_name(own)) &&
              text_equal(object_namespace(pod.value), object_namespace(own)))) {
            doc_append(neighbours, doc_share(pod.value));
        }
    }
    return neighbours;
}

static struct obstacle find_obstacle(struct inquiry *inquiry, const struct subject *subject,
                                     const char *node, const json_object *pod)
{
    struct nodes *nodes = subject_nodes(subject);
    AUTO_NEEDS struct needs needs = subject_needs(subject, subject_pod(subject));
    struct obstacle obstacle = nodes != NULL
                                   ? nodes_obstacle(nodes, &needs, node, NULL, OBSTACLES_TO_PLACING)
                                   : (struct obstacle){0};

    if (nodes == NULL || obstacle.kind != OBSTACLE_NONE) {
        return obstacle;
    }
    AUTO_JSON json_object *neighbours = neighbours_new(inquiry, node, pod);
    return nodes_obstacle(nodes, &needs, node, neighbours, OBSTACLES_ALL);
}

void placing_explain_pod(struct inquiry *inquiry, const struct subject *subject,
                         const json_object *pod, enum cause cause, json_object *step)
{
    const char *node = pods_node_name(pod);
    const char *phase = doc_string_at(pod, "status", "phase");
    const char *ailment = pods_has_failed(pod)
                              ? text_or(doc_string_at(pod, "status", "reason"), phase)
                              : pods_ailment(pod, time(NULL));
    bool is_waiting = doc_at(pod, "spec", "nodeName") == NULL && text_equal(phase, "Pending");
    struct obstacle obstacle = is_waiting && node != NULL && subject != NULL
                                   ? find_obstacle(inquiry, subject, node, pod)
                                   : (struct obstacle){0};
    AUTO_FREE char *start = text_format("pod %s is %s%s%s", object_name(pod),
                                        is_waiting ? "Pending" : text_or(ailment, "starting"),
                                        node == NULL ? ""
                                        : is_waiting ? " for node "
                                                     : " on node ",
                                        text_or(node, ""));
    const char *message = text_or(doc_string_at(pod, "status", "message"),
                                  doc_string_at(object_condition(pod, "PodScheduled"), "message"));

    if (pods_is_ready(pod) || text_equal(phase, "Succeeded") ||
        doc_is_empty(doc_at(pod, "status"))) {
        return;
    }
    if (obstacle.kind != OBSTACLE_NONE) {
        report_obstacle(&(struct placing){inquiry, subject, .step = step}, obstacle, node, start,
                        cause);
        return;
    }
    AUTO_FREE char *mend = report_command_new(
        inquiry->audit->kubectl,
        text_equal(ailment, "CrashLoopBackOff") ? "logs --previous" : "describe", pod, "");
    steps_fault(step, ailment != NULL ? cause : CAUSE_NOTE, ailment != NULL ? mend : NULL,
                "%s%s%.300s", start, message != NULL ? ": " : "", text_or(message, ""));
}

/* Only its controller's Event, or a Deployment's condition, says why a pod does not exist. */
static bool report_refusal(const struct placing *placing, const char *start, enum cause cause)
{
    const json_object *workload = placing->subject->object;
    const char *message = doc_string_at(object_condition(workload, "ReplicaFailure"), "message");
    AUTO_JSON json_object *events = inquiry_find_new(
        placing->inquiry,
        (struct object_key){"", "v1", "Event", .namespace = object_namespace(workload)},
        "/involvedObject/name", object_name(workload));
    AUTO_FREE char *mend =
        report_command_new(placing->inquiry->audit->kubectl, "describe", workload, "");

    DOC_EACH_ITEM (event, events) {
        if (text_equal(doc_string_at(event.value, "reason"), "FailedCreate") &&
            doc_equal(doc_at(event.value, "involvedObject", "uid"),
                      doc_at(workload, "metadata", "uid"))) {
            message = doc_string_at(event.value, "message");
        }
    }
    if (message != NULL) {
        steps_fault(placing->step, cause, mend,
                    "%s, because the API server refuses its pods: %.500s", start, message);
    }
    return message != NULL;
}

/* The rule `progress` waits until it has lasted, and judges only what an operator made. */
static void explain_rollout(const struct placing *placing)
{
    const struct subject *subject = placing->subject;
    int64_t old =
        (int64_t)doc_count(placing->pods) - workload_updated_pods(subject->kind, subject->object);
    const char *ailing = NULL;

    if (old <= 0 || doc_at(subject->object, "status") == NULL || placing->is_stall_told) {
        return;
    }
    DOC_EACH_ITEM (pod, placing->pods) {
        ailing = pods_ailment(pod.value, subject->now) != NULL ? object_name(pod.value) : ailing;
    }
    if (doc_true_at(subject->object, "spec", "paused")) {
        AUTO_FREE char *mend =
            report_command_new(placing->inquiry->audit->kubectl, "rollout resume", subject->object,
                               "  # It replaces the pods.");

        steps_fault(placing->step, CAUSE_PODS, mend,
                    "it is paused, so %" PRId64 " of its pods run an old template", old);
    } else if (ailing != NULL) {
        steps_fault(placing->step, CAUSE_PODS, NULL,
                    "its rollout waits for pod %s, so %" PRId64 " of its pods run an old template",
                    ailing, old);
    } else {
        steps_fault(
            placing->step, CAUSE_NOTE, NULL,
            "%" PRId64 " of its pods run an old template, since %s", old,
            text_or(workload_hold(subject->kind, subject->object), "its rollout is under way"));
    }
}

void placing_explain_node(const struct placing *placing, const char *node)
{
    const struct subject *subject = placing->subject;
    AUTO_FREE char *start = text_format("it has no pod on node %s", node);

    DOC_EACH_ITEM (pod, placing->pods) {
        if (text_equal(pods_node_name(pod.value), node)) {
            steps_describe(placing->step, "pod %s on %s is %s", object_name(pod.value), node,
                           pods_is_ready(pod.value) ? "ready" : "not ready");
            placing_explain_pod(placing->inquiry, subject, pod.value, CAUSE_ASKED, placing->step);
            explain_rollout(placing);
            return;
        }
    }
    struct obstacle obstacle = find_obstacle(placing->inquiry, subject, node, NULL);
    bool is_kept_off = (obstacle.kind & OBSTACLES_TO_PLACING) != 0;
    if (!is_kept_off && placing->pods == NULL) {
        steps_describe(placing->step, "nothing keeps it off %s", node);
        steps_note_unchecked(&placing->inquiry->explanation,
                             "whether %s has a pod there, since its pods are unknown",
                             object_name(subject->object));
    } else if (!is_kept_off && report_refusal(placing, start, CAUSE_ASKED)) {
        return;
    } else if (obstacle.kind != OBSTACLE_NONE) {
        report_obstacle(placing, obstacle, node, start, CAUSE_ASKED);
    } else if (kind_is(subject->kind, KIND_PER_NODE)) {
        steps_fault(placing->step, CAUSE_ASKED, NULL,
                    "%s, though nothing keeps it off, and no Event says why", start);
    } else {
        steps_fault(placing->step, CAUSE_NOTE, NULL, "%s, though one would fit there", start);
    }
}

/* It may be kept off on purpose, as from a control plane, so that is only a note. */
static void explain_taints(const struct placing *placing)
{
    struct nodes *nodes = subject_nodes(placing->subject);
    AUTO_NEEDS struct needs needs = subject_needs(placing->subject, subject_pod(placing->subject));
    AUTO_JSON json_object *by_taint = doc_object_new();
    size_t selected = 0;
    size_t count = nodes != NULL ? nodes_position_count(nodes) : 0;
    const char *unselected = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct node *node = nodes_at(nodes, i);
        struct obstacle obstacle = node != NULL && !node->is_pool
                                       ? fit_obstacle(&needs, node, NULL, OBSTACLES_TO_PLACING)
                                       : (struct obstacle){0};

        selected += node != NULL && obstacle.kind != OBSTACLE_SELECTOR;
        unselected =
            obstacle.kind == OBSTACLE_SELECTOR && unselected == NULL ? node->name : unselected;
        if (obstacle.kind == OBSTACLE_TAINT) {
            doc_append(doc_ensure_array(by_taint, obstacle.what), doc_string_new(node->name));
        }
    }
    if (selected == 0 && unselected != NULL) {
        report_obstacle(placing, nodes_obstacle(nodes, &needs, unselected, NULL, OBSTACLE_SELECTOR),
                        unselected, "it runs on no node", CAUSE_PODS);
    }
    DOC_EACH_MEMBER (taint, by_taint) {
        AUTO_TEXT_LIST struct text_list names = {.most = MOST_NODES_NAMED};

        text_append(&names.text, "it has no pod on ");
        DOC_EACH_ITEM (name, taint.value) {
            text_list_add(&names, "%s", doc_string(name.value));
        }
        report_taint(placing, taint.key, names.text.data, CAUSE_NOTE);
    }
}

void placing_explain_all(const struct placing *placing)
{
    const struct subject *subject = placing->subject;
    int64_t missing =
        workload_wanted_pods(subject->kind, subject->object) - (int64_t)doc_count(placing->pods);
    size_t unready = 0;
    AUTO_FREE char *start = text_format("it lacks %" PRId64 " of its pods", missing);
    bool lacks_pods =
        placing->pods != NULL && missing > 0 && !report_refusal(placing, start, CAUSE_PODS);
    int64_t unavailable = workload_unavailable_pods(subject->kind, subject->object);

    DOC_EACH_ITEM (pod, placing->pods) {
        if (!pods_is_ready(pod.value) && unready++ < MOST_PODS_SHOWN) {
            placing_explain_pod(placing->inquiry, subject, pod.value, CAUSE_PODS, placing->step);
        }
    }
    if (unready > MOST_PODS_SHOWN) {
        steps_fault(placing->step, CAUSE_NOTE, NULL, "%zu more of its pods are not ready",
                    unready - MOST_PODS_SHOWN);
    }
    /* A StatefulSet makes the next only once the last is ready. */
    if (lacks_pods && unready == 0) {
        steps_fault(placing->step, CAUSE_PODS, NULL, "%s, and no Event says why", start);
    } else if (placing->pods == NULL && unavailable > 0 &&
               doc_at(subject->object, "status", "observedGeneration") != NULL) {
        steps_fault(placing->step, CAUSE_PODS, NULL,
                    "%" PRId64 " of its pods are missing or not ready", unavailable);
    }
    explain_rollout(placing);
    if (kind_is(subject->kind, KIND_PER_NODE)) {
        explain_taints(placing);
    }
}
