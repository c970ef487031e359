/* A DaemonSet without the catch-all toleration loses its pod to the first NoExecute taint. */
#include "base/json/pointer.h"
#include "model/scheduling.h"
#include "model/tolerations.h"
#include "policy/finding.h"
#include "policy/rollout_mark.h"
#include "policy/wanted_placement.h"

#define LACKS "tolerations are %s, so it lacks the catch-all {\"operator\":\"Exists\"}"

static const json_object *tolerations_of(const json_object *daemon_set)
{
    return doc_array_at(object_pod_spec(daemon_set), "tolerations");
}

static bool is_os_label(const char *key)
{
    return text_equal(key, "kubernetes.io/os") || text_equal(key, "beta.kubernetes.io/os");
}

static bool selects_an_os(const json_object *pod)
{
    const json_object *terms =
        doc_at(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
               "nodeSelectorTerms");

    DOC_EACH_MEMBER (label, doc_at(pod, "nodeSelector")) {
        if (is_os_label(label.key)) {
            return true;
        }
    }
    DOC_EACH_ITEM (term, terms) {
        bool selects = false;

        DOC_EACH_ITEM (expression, doc_at(term.value, "matchExpressions")) {
            selects |= is_os_label(doc_string_at(expression.value, "key"));
        }
        if (!selects) {
            return false;
        }
    }
    return doc_count(terms) > 0;
}

static bool tolerates_all(const json_object *tolerations, const char *effect)
{
    DOC_EACH_ITEM (item, tolerations) {
        if (text_is_empty(doc_string_at(item.value, "key")) &&
            text_equal(doc_string_at(item.value, "effect"), effect) &&
            doc_at(item.value, "tolerationSeconds") == NULL) {
            return true;
        }
    }
    return false;
}

static json_object *patch_new(const struct subject *subject)
{
    const json_object *tolerations = tolerations_of(subject->object);
    const json_object *old = tolerations_of(subject->old);
    json_object *patch = doc_array_new();

    if (catch_all_in(old) && !catch_all_is(doc_item(old, doc_count(old) - 1))) {
        AUTO_JSON json_object *others = catch_all_removed(old);

        /* The same tolerations in another order would be a new template, and a rollout. */
        if (doc_equal(others, tolerations)) {
            patch_append(patch, "add", TOLERATIONS_PATH, doc_copy(old));
            return patch;
        }
    }
    if (doc_is_empty(tolerations)) {
        json_object *list = doc_array_new();

        doc_append(list, catch_all_new());
        patch_append(patch, "add", TOLERATIONS_PATH, list);
    } else {
        patch_append(patch, "add", TOLERATIONS_PATH "/-", catch_all_new());
    }
    return patch;
}

static void report_missing(const struct subject *subject, struct findings *out)
{
    const json_object *found = tolerations_of(subject->object);
    bool had_one = catch_all_in(tolerations_of(subject->old));
    /* Any template change restarts every pod, so join only a rollout already under way. */
    bool now = subject->old == NULL || had_one ||
               rollout_mark_aside_changes(subject->object, subject->old);
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, TOLERATIONS_PATH, LACKS "%s", finding_show(found).text,
        tolerates_all(found, "NoExecute") ? "" : " and a taint can evict its pods");

    finding_set_remedy(finding, "add it to spec.template.spec.tolerations%s",
                       now ? "" : " (Holdfast waits for the next rollout, so as not to start one)");
    finding->found = doc_share(found);
    finding->wanted = catch_all_new();
    finding->patch = patch_new(subject);
    finding->enforceable = now;
    if (!had_one && !tolerates_all(found, "NoSchedule") &&
        !selects_an_os(object_pod_spec(subject->object))) {
        finding->caveat = text_copy(
            "added the catch-all toleration, but nodeSelector has no kubernetes.io/os, so its pods "
            "now reach tainted Windows nodes too; select an OS, or annotate it "
            "with " IGNORE_ANNOTATION "=toleration");
    }
}

static void report_unknown(const struct subject *subject, const struct owner *owner,
                           struct findings *out)
{
    struct finding *finding = findings_add(
        out, subject, FINDING_UNKNOWN, TOLERATIONS_PATH, LACKS "; none is added, because %s",
        finding_show(tolerations_of(subject->object)).text, owner->why);

    /* A timeout must not roll pods. */
    if (catch_all_in(tolerations_of(subject->old))) {
        finding->patch = patch_new(subject);
        finding->enforceable = true;
        finding->caveat = text_format("kept the catch-all toleration, because %s", owner->why);
    }
}

static void report_left_to_owner(const struct subject *subject, const struct owner *owner,
                                 const struct wanted_placement *wanted, struct findings *out)
{
    AUTO_FREE char *title = object_title(doc_string_at(owner->reference, "kind"), NULL,
                                         doc_string_at(owner->reference, "name"));
    struct finding *finding =
        findings_add(out, subject, FINDING_ADVICE, TOLERATIONS_PATH,
                     LACKS "; none is added, because its operator would take it out again",
                     finding_show(tolerations_of(subject->object)).text);

    finding_set_remedy(finding, "add it to %s of %s",
                       text_or(wanted->tolerations.pointer, "the tolerations"),
                       text_or(owner->title, title));
}

static void check(const struct subject *subject, struct findings *out)
{
    if (object_pod_spec(subject->object) == NULL || catch_all_in(tolerations_of(subject->object))) {
        return;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    AUTO_WANTED struct wanted_placement by_profile = wanted_placement(&owner);

    if (by_profile.forbids_injection) {
        if (!owner.uncovered) {
            report_left_to_owner(subject, &owner, &by_profile, out);
        }
        return;
    }
    owner_read(subject, &owner);
    AUTO_WANTED struct wanted_placement wanted = wanted_placement(&owner);
    if (owner.why != NULL) {
        report_unknown(subject, &owner, out);
    } else if (owner.state == OWNER_FOUND && !wanted.leaves_tolerations) {
        report_left_to_owner(subject, &owner, &wanted, out);
    } else {
        report_missing(subject, out);
    }
}

/* If placement changes, the template is known to change without a look at the rest. */
static bool may_join_rollout(const struct subject *subject)
{
    const json_object *now = object_pod_spec(subject->object);
    const json_object *before = object_pod_spec(subject->old);

    return now != NULL && subject->old != NULL && !catch_all_in(doc_at(now, "tolerations")) &&
           doc_equal(doc_at(now, "nodeSelector"), doc_at(before, "nodeSelector")) &&
           doc_equal(doc_at(now, "tolerations"), doc_at(before, "tolerations"));
}

static const struct rule_check checks[] = {
    {STAGE_MUTATE | STAGE_AUDIT, KIND_PER_NODE, check,
     .reads = FIELDS(OWNER_FIELDS, SCHEDULING_FIELDS, ROLLOUT_MARK_PATH),
     .reads_of_old = FIELDS(POD_SPEC_PATH "/nodeSelector", TOLERATIONS_PATH, ROLLOUT_MARK_PATH),
     .needs_more = may_join_rollout, .reads_more = FIELDS("/spec/template")},
    {0},
};

const struct rule toleration_rule = {
    .name = "toleration",
    .purpose = "A DaemonSet has the catch-all toleration",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .fix_order = 40, /* last, since another fix may replace the tolerations */
    .lacking_nodes = "Tainted nodes that it selects and does not tolerate",
    .repair = {.opt_in_label = "holdfast.dev/toleration"},
};
