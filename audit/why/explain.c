#include "audit/why/explain.h"

#include <inttypes.h>

#include "audit/why/operator_step.h"
#include "audit/why/placing.h"
#include "model/workload.h"
#include "policy/family/comparison.h"
#include "policy/links/vocabulary.h"
#include "policy/pods.h"
#include "report/report.h"

enum {
    MOST_QUIET_CHILDREN = 8 /* further ones that are in order are only counted */
};

struct focus {
    struct inquiry *inquiry;
    const char *node;
    const json_object *child; /* the only one of an owner that is asked about, or NULL */
    const json_object *pod;   /* the only one of that, or NULL */
};

static bool is_same(const json_object *reference, const json_object *object)
{
    return doc_equal(doc_at(reference, "kind"), doc_at(object, "kind")) &&
           text_equal(text_or(doc_string_at(reference, "name"), object_name(reference)),
                      object_name(object));
}

static enum cause cause_of(const struct subject *subject, const struct finding *finding)
{
    const char *rule = subject->config->rules[finding->rule]->name;

    return finding->severity == SEVERITY_LOW && finding->from == NULL             ? CAUSE_MINOR
           : text_equal(rule, "toleration") && finding->severity != SEVERITY_HIGH ? CAUSE_MINOR
                                                                                  : CAUSE_DRIFT;
}

/* Those that are about the object: the subject itself, or one of its children. */
static void add_findings(struct inquiry *inquiry, const struct judgement *judgement,
                         const json_object *object, json_object *step)
{
    const struct subject *subject = &judgement->subject;

    ARRAY_EACH (finding, judgement->findings.items, judgement->findings.count) {
        /* The operator's step says those, and does not wait for them to last. */
        bool is_of_operator =
            finding->is_shared || text_equal(finding->path, "/status/observedGeneration");

        if (is_of_operator || !(finding->child != NULL ? is_same(finding->child, object)
                                                       : object == subject->object)) {
            continue;
        }
        if (finding->result == FINDING_UNKNOWN) {
            AUTO_FREE char *title = finding_title(finding, subject);

            steps_note_unchecked(&inquiry->explanation, "%s: %s", title, finding->problem);
        } else if (finding->result == FINDING_VIOLATION) {
            AUTO_FREE char *fix = finding->patch != NULL && !finding->strands_pods
                                      ? report_fix_new(subject, inquiry->audit->kubectl)
                                      : NULL;

            steps_fault(step, cause_of(subject, finding), text_or(fix, finding->remedy), "%s",
                        finding->problem);
        }
    }
}

static void describe_workload(const struct subject *subject, json_object *step)
{
    int64_t wanted = workload_wanted_pods(subject->kind, subject->object);

    if (kind_rolls(subject->kind) && doc_at(subject->object, "status") != NULL) {
        steps_describe(step, "%" PRId64 " of %" PRId64 " pods ready",
                       wanted - workload_unavailable_pods(subject->kind, subject->object), wanted);
    }
}

static void explain_workload(const struct focus *focus, const json_object *workload,
                             json_object *step)
{
    struct inquiry *inquiry = focus->inquiry;
    AUTO_JUDGEMENT struct judgement judgement = {0};
    AUTO_JSON json_object *pods = NULL;
    struct error why;

    inquiry_judge(inquiry, workload, &judgement);
    const struct subject *subject = &judgement.subject;
    describe_workload(subject, step);
    add_findings(inquiry, &judgement, workload, step);
    if (!kind_rolls(subject->kind)) {
        steps_note_unchecked(&inquiry->explanation, "the Jobs of %s", object_name(workload));
        return;
    }
    if (focus->pod != NULL) {
        placing_explain_pod(inquiry, subject, focus->pod, CAUSE_ASKED,
                            steps_add(&inquiry->explanation, step, "pod", focus->pod));
        return;
    }
    /* Pods are many, and its status tells whether any is amiss. */
    bool needs_pods = focus->node != NULL || inquiry->lookup.is_offline ||
                      workload_may_have_old_pods(subject->kind, workload) ||
                      workload_unavailable_pods(subject->kind, workload) > 0;
    if (needs_pods && pods_lookup(&inquiry->lookup, workload, subject->namespace, AGE_RECENT, &pods,
                                  &why) == LOOKUP_UNKNOWN) {
        steps_note_unchecked(&inquiry->explanation, "the pods of %s, since %s",
                             object_name(workload), why.message);
    }
    struct placing placing = {inquiry, subject, pods, step,
                              findings_count(&judgement.findings,
                                             config_find_rule(subject->config, "progress"),
                                             FINDING_VIOLATION) > 0};
    if (focus->node != NULL && (kind_is(subject->kind, KIND_PER_NODE) || focus->child != NULL)) {
        placing_explain_node(&placing, focus->node);
    } else {
        if (focus->node != NULL) {
            steps_note_unchecked(&inquiry->explanation,
                                 "whether %s fits node %s; ask about that workload itself",
                                 object_name(workload), focus->node);
        }
        placing_explain_all(&placing);
    }
}

static void explain_child(const struct focus *focus, const json_object *child, json_object *step)
{
    const struct kind *kind = kind_of_child(child);

    if (kind != NULL && kind_is(kind, KIND_WORKLOAD)) {
        explain_workload(focus, child, step);
    } else if (kind != NULL && kind_is(kind, KIND_POD)) {
        placing_explain_pod(focus->inquiry, NULL, child, CAUSE_PODS, step);
    }
}

static void note_uncompared(struct inquiry *inquiry, struct family *family)
{
    const struct comparison *comparison = comparison_of(family);
    size_t count = 0;

    ARRAY_EACH (wish, comparison->wishes.items, comparison->wishes.count) {
        count +=
            wish->pod_field == NULL && !wish->section->is_off && !comparison_covers(family, wish);
    }
    if (count > 0) {
        steps_note_unchecked(&inquiry->explanation,
                             "%zu of the %zu fields of %s, for which no child has a counterpart; "
                             "holdfast coverage names them",
                             count, comparison->wishes.count, object_name(family->subject->object));
    }
}

static void note_waiting(struct inquiry *inquiry, const struct family *family)
{
    ARRAY_EACH (child, family->children, family->count) {
        if (child->kind->template != NULL && family_waits_for_others(family, child)) {
            steps_note_unchecked(&inquiry->explanation,
                                 "the settings of workloads of %s that may be waiting for another "
                                 "to become ready",
                                 object_name(family->subject->object));
            return;
        }
    }
}

static void add_children(const struct focus *focus, struct judgement *owner, json_object *parent)
{
    struct inquiry *inquiry = focus->inquiry;
    const struct family *family = family_of(&owner->subject);
    json_object *steps = doc_ensure_array(parent, "steps");
    size_t quiet = 0;

    for (size_t i = 0; i < (focus->child != NULL ? 1 : family->count); i++) {
        const json_object *child = focus->child != NULL ? focus->child : family->children[i].object;
        json_object *step = steps_add(&inquiry->explanation, parent, "child", child);

        add_findings(inquiry, owner, child, step);
        explain_child(focus, child, step);
        if (!steps_have_fault(step, CAUSE_NOTE) && quiet++ >= MOST_QUIET_CHILDREN) {
            json_object_array_del_idx(steps, doc_count(steps) - 1, 1);
        }
    }
    if (quiet > MOST_QUIET_CHILDREN) {
        steps_describe(steps_add(&inquiry->explanation, parent, "more children", NULL),
                       "%zu, in order", quiet - MOST_QUIET_CHILDREN);
    }
}

static void explain_owner(const struct focus *focus, const json_object *object)
{
    struct inquiry *inquiry = focus->inquiry;
    json_object *root = steps_add(&inquiry->explanation, NULL, "owner", object);
    AUTO_JUDGEMENT struct judgement judgement = {0};

    inquiry_judge(inquiry, object, &judgement);
    struct family *family = family_of(&judgement.subject);
    add_findings(inquiry, &judgement, object, root);
    if (vocabulary_pauses(object)) {
        steps_fault(root, CAUSE_NOTE, NULL,
                    "it is paused or unmanaged, so its operator leaves it alone");
    } else if (family->count == 0 && family->fault == NULL) {
        steps_note_unchecked(&inquiry->explanation, "its children, since none was found");
    } else if (focus->child == NULL) {
        note_uncompared(inquiry, family);
    }
    note_waiting(inquiry, family);
    AUTO_FREE char *complaint = object_complaint_new(object);
    if (complaint != NULL) {
        steps_fault(root, CAUSE_COMPLAINT, NULL, "its operator says %s", complaint);
    }
    add_children(focus, &judgement, root);
    /* It is looked for last, and shown first. */
    AUTO_JSON json_object *children = doc_share(doc_at(root, "steps"));
    bool is_suspect = steps_have_fault(root, CAUSE_DRIFT) || family->count == 0;
    json_object_object_del(root, "steps");
    operator_step_add(inquiry, &judgement.subject, root, is_suspect);
    doc_append_all(doc_at(root, "steps"), children);
}

static void explain_from_child(struct focus focus, const json_object *child)
{
    AUTO_JSON json_object *owner = inquiry_owner_new(focus.inquiry, child);

    focus.child = child;
    if (owner != NULL) {
        explain_owner(&focus, owner);
    } else {
        if (kind_of_child(child)->template == NULL) {
            steps_note_unchecked(&focus.inquiry->explanation,
                                 "what it should be like, since no custom resource owns it");
        }
        explain_child(&focus, child, steps_add(&focus.inquiry->explanation, NULL, "child", child));
    }
}

static json_object *workload_of_new(struct inquiry *inquiry, const json_object *pod)
{
    const char *parent = doc_string_at(object_controller(pod), "kind");
    const struct kind *kind =
        kind_of_child_named(text_equal(parent, "ReplicaSet") ? "Deployment" : parent);
    AUTO_FREE char *name = pods_workload_name_new(pod);

    return kind != NULL && kind_is(kind, KIND_WORKLOAD) && name != NULL
               ? lookup_get_new(
                     &inquiry->lookup,
                     &(struct object_query){.key = kind_key(kind, object_namespace(pod), name)})
               : NULL;
}

/* Each DaemonSet, as far as it bears on this node. One that is for other nodes is only counted. */
static void explain_node(struct inquiry *inquiry, const json_object *node)
{
    const struct kind *kind = kind_of_child_named("DaemonSet");
    json_object *root = steps_add(&inquiry->explanation, NULL, "node", node);
    AUTO_JSON json_object *all = inquiry_find_new(inquiry, kind_key(kind, NULL, NULL), NULL, NULL);
    AUTO_JSON json_object *here = inquiry_find_new(
        inquiry, (struct object_key){"", "v1", .kind = "Pod"}, "/spec/nodeName", object_name(node));
    struct nodes *nodes = lookup_nodes(&inquiry->lookup);
    const json_object *ready = object_condition(node, "Ready");
    AUTO_TEXT_LIST struct text_list others = {.most = MOST_QUIET_CHILDREN};
    size_t running = 0;

    if (ready != NULL && !text_equal(doc_string_at(ready, "status"), "True")) {
        steps_fault(root, CAUSE_ASKED, NULL, "it is not ready: %.300s",
                    text_or(doc_string_at(ready, "message"), "its kubelet does not report"));
    }
    DOC_EACH_ITEM (each, nodes != NULL ? all : NULL) {
        struct subject subject = {inquiry->audit->config,       kind,
                                  object_namespace(each.value), each.value,
                                  .lookup = &inquiry->lookup,   .now = time(NULL)};
        AUTO_NEEDS struct needs needs = subject_needs(&subject, subject_pod(&subject));
        struct obstacle obstacle =
            nodes_obstacle(nodes, &needs, object_name(node), NULL, OBSTACLES_TO_PLACING);
        AUTO_JSON json_object *pods = NULL;
        bool runs = false;

        DOC_EACH_ITEM (pod, here) {
            runs |= pods_is_ready(pod.value) && is_same(object_controller(pod.value), each.value) &&
                    text_equal(object_namespace(pod.value), subject.namespace);
        }
        running += runs;
        if (!runs && obstacle.kind == OBSTACLE_SELECTOR) {
            text_list_add(&others, "%s (%s)", object_name(each.value), obstacle.what);
        }
        if (runs || obstacle.kind == OBSTACLE_SELECTOR) {
            continue;
        }
        if (obstacle.kind == OBSTACLE_NONE) {
            pods_lookup(&inquiry->lookup, each.value, subject.namespace, AGE_RECENT, &pods,
                        &(struct error){0});
            /* Files that have other pods of this node would have its own too. */
            pods = pods == NULL && inquiry->lookup.is_offline && !doc_is_empty(here)
                       ? doc_array_new()
                       : pods;
        }
        placing_explain_node(
            &(struct placing){inquiry, &subject, pods,
                              .step = steps_add(&inquiry->explanation, root, "child", each.value)},
            object_name(node));
    }
    steps_describe(root, "%zu DaemonSets have a ready pod here", running);
    if (others.count > 0) {
        steps_describe(
            steps_add(&inquiry->explanation, root, "for other nodes, by their selectors", NULL),
            "%s", others.text.data);
    }
}

void explain(struct inquiry *inquiry, const json_object *object, const char *node)
{
    struct focus focus = {inquiry, .node = node};
    const struct kind *kind = kind_of_child(object);

    if (object_is_custom(object)) {
        explain_owner(&focus, object);
    } else if (kind == NULL) {
        explain_node(inquiry, object);
    } else {
        AUTO_JSON json_object *workload =
            kind_is(kind, KIND_POD) ? workload_of_new(inquiry, object) : NULL;

        focus.pod = workload != NULL ? object : NULL;
        explain_from_child(focus, workload != NULL ? workload : object);
    }
}
