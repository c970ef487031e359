/* A DaemonSet that does not tolerate a taint never reaches its nodes, or is evicted from them. */
#include "base/json/pointer.h"
#include "model/tolerations.h"
#include "model/unordered.h"
#include "policy/pods.h"
#include "policy/rollout_mark.h"
#include "policy/rules/toleration/additions.h"
#include "policy/rules/toleration/fight.h"
#include "policy/rules/toleration/ledger.h"
#include "policy/rules/toleration/taint_pattern.h"
#include "policy/rules/toleration/undo.h"
#include "policy/wanted_placement.h"

#define CATCH_ALL_WORDS "the catch-all {\"operator\":\"Exists\"}"
#define TEMPLATE_ANNOTATIONS_PATH "/spec/template/metadata/annotations"
#define WAITS " (Holdfast waits for the next rollout, so as not to start one)"

/* What one DaemonSet should have. */
struct advice {
    const struct subject *subject;
    struct ledger ledger;
    json_object *additions;
    json_object *tolerations; /* its own with the additions */
    struct additions_words words;
};

static void advice_done(struct advice *advice)
{
    ledger_done(&advice->ledger);
    json_object_put(advice->additions);
    json_object_put(advice->tolerations);
    memory_cleanup(&advice->words.effect);
    memory_cleanup(&advice->words.dilemma);
}

static void advise(struct advice *advice)
{
    const struct subject *subject = advice->subject;
    const struct ledger *ledger = &advice->ledger;
    const json_object *pod_spec = object_pod_spec(subject->object);
    AUTO_NODE_SELECTION struct node_selection nodes = subject_select_nodes(subject, pod_spec);
    struct additions_request request = {
        (const struct toleration_options *)&subject->settings.options, pod_spec, ledger->own,
        ledger->earlier, &nodes};

    advice->additions = additions_new(&request, &advice->words);
    advice->tolerations = additions_placed_new(ledger->own, advice->additions);
}

static bool is_catch_all_alone(const json_object *additions)
{
    return doc_count(additions) == 1 && catch_all_in(additions);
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

/* A finding that says how the additions differ from those that it has, and ends with `rest`. */
static struct finding *report(const struct advice *advice, enum finding_result result,
                              const char *rest, struct findings *out)
{
    const struct ledger *ledger = &advice->ledger;
    AUTO_JSON json_object *harmful = tolerations_without(ledger->earlier, advice->additions);
    AUTO_JSON json_object *missing = tolerations_without(advice->additions, ledger->earlier);
    AUTO_TEXT struct text problem = {0};

    if (!doc_is_empty(harmful) && !catch_all_in(missing)) {
        text_printf(&problem,
                    "and Holdfast added %s, which is more than its nodes and settings now allow",
                    finding_show(harmful).text);
    } else if (catch_all_in(ledger->own)) {
        text_append(&problem, "and the first that matches a taint counts, so the one with "
                              "tolerationSeconds still lets it evict its pods");
    } else if (doc_is_empty(missing) || is_catch_all_alone(missing)) {
        text_append(&problem, catch_all_in(advice->additions)
                                  ? "so it lacks " CATCH_ALL_WORDS
                                  : "so it lacks what Holdfast had added");
    } else {
        text_printf(&problem, "so it lacks %s", finding_show(missing).text);
    }
    return findings_add(out, advice->subject, result, TOLERATIONS_PATH, "tolerations are %s, %s%s",
                        finding_show(ledger->present).text, problem.data, rest);
}

static json_object *patch_new(const struct advice *advice, const json_object *tolerations,
                              const json_object *additions)
{
    const struct subject *subject = advice->subject;
    json_object *patch = ledger_list_patch_new(&advice->ledger, tolerations);
    /* What a fix writes into a manifest becomes its own. */
    bool is_manifest = subject->writer == NULL &&
                       doc_at(subject->object, "metadata", "uid") == NULL &&
                       doc_at(subject->object, "metadata", "ownerReferences") == NULL &&
                       doc_is_empty(advice->ledger.earlier);

    if (!is_manifest) {
        ledger_append_note(&advice->ledger, subject, tolerations, additions, false, patch);
    }
    if (!doc_is_empty(additions) || advice->ledger.returns) {
        ledger_append_hand_back(&advice->ledger, subject, patch);
    }
    return patch;
}

/* What to tell a writer whose own tolerations may be mistaken for Holdfast's; or NULL. */
static char *claim_new(const struct ledger *ledger)
{
    if (ledger->returns) {
        return text_format(
            "left out %s, which Holdfast had added and has since withdrawn; to make "
            "that its own, first remove the annotation " WITHDRAWN_TOLERATIONS_ANNOTATION,
            finding_show(ledger->added).text);
    }
    return ledger->guesses ? text_copy("kept the catch-all toleration, which an earlier release of "
                                       "Holdfast may have added; to take it out, annotate it "
                                       "with " UNDO_ANNOTATION "=toleration")
                           : NULL;
}

/* Leaves it with additions that it had already, so that nothing rolls. False if that takes no
 * patch. */
static bool keep(const struct advice *advice, const json_object *tolerations,
                 const json_object *additions, struct findings *out)
{
    const struct subject *subject = advice->subject;
    AUTO_JSON json_object *patch =
        subject->writer != NULL ? patch_new(advice, tolerations, additions) : NULL;

    if (doc_is_empty(patch)) {
        return false;
    }
    bool restores = !doc_equal(tolerations, advice->ledger.present);
    struct finding *finding =
        findings_add(out, subject, FINDING_ADVICE, TOLERATIONS_PATH,
                     "this drops %s, which Holdfast would keep so that its pods do not roll",
                     finding_show(additions).text);
    finding_set_values(finding, advice->ledger.present, tolerations);
    finding->patch = STEAL(patch);
    finding->enforceable = true;
    finding->in_any_mode = !restores;
    finding->caveat = restores ? claim_new(&advice->ledger) : NULL;
    return true;
}

static char *caveat_new(const struct advice *advice)
{
    const struct ledger *ledger = &advice->ledger;
    bool catch_all = is_catch_all_alone(advice->additions);

    if (advice->words.effect != NULL) {
        return text_format(
            "%s %s%s, which %s; to undo that, annotate it with " UNDO_ANNOTATION "=toleration",
            doc_is_empty(ledger->earlier) ? "added" : "changed what it adds to",
            catch_all ? "the catch-all toleration" : "the tolerations ",
            catch_all ? "" : finding_show(advice->additions).text, advice->words.effect);
    }
    if (!catch_all) {
        return text_format("added the tolerations %s, without knowing the nodes",
                           finding_show(advice->additions).text);
    }
    if (tolerates_all(ledger->own, "NoSchedule") ||
        scheduling_selects_an_os(object_pod_spec(advice->subject->object))) {
        return NULL;
    }
    return text_copy(
        "added the catch-all toleration, but nodeSelector has no kubernetes.io/os, so its pods "
        "now reach tainted Windows nodes too; select an OS, or annotate it with " UNDO_ANNOTATION
        "=toleration");
}

static void report_change(struct advice *advice, bool now, struct findings *out)
{
    const struct ledger *ledger = &advice->ledger;
    bool catch_all = is_catch_all_alone(advice->additions);
    bool appends = doc_is_empty(ledger->earlier) &&
                   doc_equal(doc_item(advice->tolerations, doc_count(ledger->own)),
                             doc_item(advice->additions, 0));
    struct finding *finding = report(advice, FINDING_VIOLATION,
                                     catch_all && !tolerates_all(ledger->own, "NoExecute")
                                         ? " and a taint can evict its pods"
                                         : "",
                                     out);

    if (appends) {
        finding_set_remedy(finding, "add %s to spec.template.spec.tolerations%s",
                           doc_count(advice->additions) == 1 ? "it" : "them", now ? "" : WAITS);
    } else {
        finding_set_remedy(finding, "make spec.template.spec.tolerations %s%s",
                           finding_show(advice->tolerations).text, now ? "" : WAITS);
    }
    finding_set_values(finding, ledger->present,
                       catch_all ? doc_item(advice->additions, 0) : advice->tolerations);
    finding->patch = patch_new(advice, advice->tolerations, advice->additions);
    finding->enforceable = now;
    finding->caveat = now && advice->subject->writer != NULL ? caveat_new(advice) : NULL;
    finding->effect = STEAL(advice->words.effect);
}

/* Any template change restarts every pod, so join only a rollout that is under way. */
static void inject(struct advice *advice, struct findings *out)
{
    const struct ledger *ledger = &advice->ledger;
    bool is_change = !doc_equal(advice->additions, ledger->earlier) &&
                     (!unordered_subset(advice->additions, ledger->earlier) ||
                      !unordered_subset(ledger->earlier, advice->additions));
    bool same_template = ledger_is_same_template(ledger, advice->subject);

    if (same_template) {
        keep(advice, ledger->old, ledger->restates ? ledger->added : ledger->old_added, out);
    } else if (!is_change) {
        keep(advice, advice->tolerations, advice->additions, out);
    }
    if (is_change) {
        report_change(advice, !same_template, out);
    }
}

/* No toleration can mend this, and to choose between the two sorts of node is for a person. */
static void report_dilemma(const struct advice *advice, struct findings *out)
{
    if (advice->words.dilemma == NULL) {
        return;
    }
    struct finding *finding =
        findings_add(out, advice->subject, FINDING_VIOLATION, POD_SPEC_PATH "/nodeSelector",
                     "fit and unfit nodes share their taints, so it %s", advice->words.dilemma);

    finding_set_remedy(finding, "add kubernetes.io/os: linux to its nodeSelector, or give the "
                                "unfit nodes a taint of their own");
    finding->severity = SEVERITY_HIGH;
}

static void report_unknown(const struct advice *advice, const struct owner *owner,
                           struct findings *out)
{
    const struct ledger *ledger = &advice->ledger;
    AUTO_JSON json_object *kept = ledger_is_same_template(ledger, advice->subject)
                                      ? doc_share(ledger->old)
                                      : additions_placed_new(ledger->own, ledger->earlier);
    bool restores = !doc_is_empty(ledger->earlier) && !doc_equal(kept, ledger->present);

    /* With no additions to keep, an operator is taken to write what its owner lists. */
    if (ledger->returns && doc_is_empty(ledger->earlier) &&
        !subject_is_persons_write(advice->subject)) {
        keep(advice, ledger->present, NULL, out);
        return;
    }
    if (ledger->returns && keep(advice, kept, ledger->earlier, out)) {
        return;
    }
    if (!restores && unordered_subset(advice->additions, ledger->earlier)) {
        keep(advice, ledger->present, ledger->added, out);
        return;
    }
    AUTO_FREE char *rest = text_format("; none is added, because %s", owner->why);
    struct finding *finding = report(advice, FINDING_UNKNOWN, rest, out);
    /* A timeout must not roll pods. */
    if (restores && advice->subject->writer != NULL) {
        finding_set_values(finding, ledger->present, kept);
        finding->patch = patch_new(advice, kept, ledger->earlier);
        finding->enforceable = true;
        finding->caveat =
            text_format("kept the %s, because %s",
                        is_catch_all_alone(ledger->earlier) ? "catch-all toleration"
                                                            : "tolerations that it had added",
                        owner->why);
    }
}

static void report_left_to_owner(const struct advice *advice, const struct owner *owner,
                                 const struct wanted_placement *wanted, struct findings *out)
{
    if (unordered_subset(advice->additions, advice->ledger.added)) {
        return;
    }
    AUTO_FREE char *title = object_title(doc_string_at(owner->reference, "kind"), NULL,
                                         doc_string_at(owner->reference, "name"));
    struct finding *finding =
        report(advice, FINDING_ADVICE,
               "; none is added, because its operator would take it out again", out);

    finding_set_remedy(finding, "add it to %s of %s",
                       text_or(wanted->tolerations.pointer, "the tolerations"),
                       text_or(owner->title, title));
}

static bool is_whitelisted(const struct advice *advice)
{
    AUTO_JSON json_object *namespace = NULL;
    struct error ignored;

    lookup_namespace(advice->subject->lookup, advice->subject->namespace, true, &namespace,
                     &ignored);
    AUTO_JSON json_object *whitelist =
        doc_parse_printed(object_annotation(namespace, TOLERATION_WHITELIST_ANNOTATION));
    DOC_EACH_ITEM (addition, advice->additions) {
        bool allowed = doc_count(doc_array(whitelist)) == 0;

        DOC_EACH_ITEM (entry, whitelist) {
            allowed |= toleration_whitelists(entry.value, addition.value);
        }
        if (!allowed) {
            return false;
        }
    }
    return true;
}

/* With an addition that the whitelist lacks, the API server would refuse every new pod. */
static void respect_whitelist(struct advice *advice, struct findings *out)
{
    const struct ledger *ledger = &advice->ledger;
    AUTO_JSON json_object *wanted = STEAL(advice->additions);

    advice->additions = doc_share(ledger->earlier);
    if ((ledger->returns || !doc_is_empty(ledger->earlier)) && is_whitelisted(advice)) {
        AUTO_JSON json_object *kept = additions_placed_new(ledger->own, ledger->earlier);

        keep(advice, ledger_is_same_template(ledger, advice->subject) ? ledger->old : kept,
             ledger->earlier, out);
        return;
    }
    if (doc_is_empty(ledger->added)) {
        findings_add(out, advice->subject, FINDING_ADVICE, TOLERATIONS_PATH,
                     "Holdfast does not add %s, because the toleration whitelist of its namespace "
                     "would refuse its pods",
                     finding_show(wanted).text);
        return;
    }
    struct finding *finding =
        findings_add(out, advice->subject, FINDING_VIOLATION, TOLERATIONS_PATH,
                     "Holdfast added %s, for which the toleration whitelist of its namespace now "
                     "refuses its pods",
                     finding_show(ledger->added).text);
    finding_set_remedy(finding,
                       "annotate it with " UNDO_ANNOTATION "=toleration, or widen the whitelist");
    finding_set_values(finding, ledger->present, ledger->own);
    finding->severity = SEVERITY_HIGH;
    finding->patch = patch_new(advice, ledger->own, NULL);
    finding->enforceable = !ledger_is_same_template(ledger, advice->subject);
    finding->caveat = text_copy("took out what it had added, because the toleration whitelist of "
                                "its namespace would refuse its pods");
}

/* Whether there is nothing of Holdfast's on it, and nothing to add. */
static bool is_settled(const struct subject *subject)
{
    const json_object *tolerations = doc_array_at(object_pod_spec(subject->object), "tolerations");

    return object_pod_spec(subject->object) == NULL || undo_is_asked(subject) ||
           (additions_are_needless(tolerations) &&
            object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL &&
            object_annotation(subject->old, ADDED_TOLERATIONS_ANNOTATION) == NULL);
}

static void check(const struct subject *subject, struct findings *out)
{
    if (is_settled(subject)) {
        return;
    }
    if (ledger_is_too_long(subject)) {
        findings_add(out, subject, FINDING_UNKNOWN, TOLERATIONS_PATH,
                     "its tolerations are not checked, because they are more than the limit of %d",
                     2 * MOST_TOLERATIONS);
        return;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    AUTO_WANTED struct wanted_placement by_profile = wanted_placement(&owner);
    AUTO(advice_done) struct advice advice = {subject, .ledger = ledger_of(subject)};

    advise(&advice);
    if (by_profile.forbids_injection) {
        if (!owner.uncovered) {
            report_left_to_owner(&advice, &owner, &by_profile, out);
        }
        return;
    }
    /* What seems to be back may be what its owner now lists. */
    if (doc_is_empty(advice.additions) && doc_is_empty(advice.ledger.earlier) &&
        !advice.ledger.returns && advice.words.dilemma == NULL) {
        keep(&advice, advice.ledger.present, NULL, out);
        return;
    }
    owner_read(subject, &owner);
    AUTO_WANTED struct wanted_placement wanted = wanted_placement(&owner);
    if (owner.why != NULL) {
        report_unknown(&advice, &owner, out);
    } else if (owner.state == OWNER_FOUND && !wanted.leaves_tolerations) {
        report_left_to_owner(&advice, &owner, &wanted, out);
    } else if (!is_whitelisted(&advice)) {
        respect_whitelist(&advice, out);
    } else {
        inject(&advice, out);
        report_dilemma(&advice, out);
    }
}

/* Tools roll pods by an annotation of the template, which settles that it changes. */
static bool is_restarted(const struct subject *subject)
{
    return rollout_mark_dropped(subject->object, subject->old) == NULL &&
           !doc_equal(pointer_get(subject->object, TEMPLATE_ANNOTATIONS_PATH),
                      pointer_get(subject->old, TEMPLATE_ANNOTATIONS_PATH));
}

/* The whole template shows whether an update rolls anyway, and managedFields who holds the list. */
static bool needs_template(const struct subject *subject)
{
    if (is_settled(subject)) {
        return false;
    }
    if ((subject->old == NULL || is_restarted(subject)) &&
        doc_is_empty(doc_at(object_pod_spec(subject->object), "tolerations"))) {
        return false;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    AUTO_WANTED struct wanted_placement by_profile = wanted_placement(&owner);
    return !by_profile.forbids_injection;
}

static const struct rule_check checks[] = {
    {STAGE_MUTATE | STAGE_KEEP, KIND_PER_NODE, undo_check, EXEMPT_NEVER,
     .reads = FIELDS(TOLERATIONS_PATH),
     .reads_of_old = FIELDS("/metadata/annotations/holdfast.dev~1*", TOLERATIONS_PATH),
     .needs_more = undo_needs_managers,
     .reads_more = FIELDS(OWNER_FIELDS, "/metadata/managedFields")},
    {STAGE_MUTATE | STAGE_AUDIT, KIND_PER_NODE, check,
     .reads = FIELDS(OWNER_FIELDS, SCHEDULING_FIELDS, TEMPLATE_ANNOTATIONS_PATH),
     .reads_of_old = FIELDS(TOLERATIONS_PATH, TEMPLATE_ANNOTATIONS_PATH),
     .needs_more = needs_template,
     .reads_more = FIELDS("/spec/template", "/metadata/managedFields")},
    {STAGE_AUDIT, KIND_PER_NODE, fight_check, .reads = FIELDS(PODS_FIELDS)},
    {0},
};

static const char *const unfit_names[] = {"avoid", "ignore", NULL};

static const struct setting options[] = {
    {"taints", SETTING_NAMES, .offset = offsetof(struct toleration_options, taints),
     .check_name = taint_pattern_check},
    {"unfitNodes", SETTING_CHOICE, offsetof(struct toleration_options, unfit_nodes),
     .choices = unfit_names},
    {0},
};
_Static_assert(sizeof(struct toleration_options) <= sizeof((struct rule_settings){0}.options),
               "the options do not fit");

const struct rule toleration_rule = {
    .name = "toleration",
    .purpose = "A DaemonSet tolerates the taints of the nodes where it belongs",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .options = options,
    .fix_order = 40, /* last, since another fix may replace the tolerations */
    .lacking_nodes = "Tainted nodes that it selects and does not tolerate",
    .memory = {FIELDS(FIGHT_KEY), .observe = fight_observe},
    .repair = {.opt_in_label = "holdfast.dev/toleration"},
};
