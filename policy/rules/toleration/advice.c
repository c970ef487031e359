#include "policy/rules/toleration/advice.h"

#include <stdlib.h>

#include "base/json/skim.h"
#include "model/unordered.h"
#include "policy/links/profiled.h"
#include "policy/rules/toleration/additions.h"
#include "policy/rules/toleration/undo.h"

#define CATCH_ALL_WORDS "the catch-all {\"operator\":\"Exists\"}"

void advice_done(struct advice *advice)
{
    owner_done(&advice->owner);
    ledger_done(&advice->ledger);
    needs_done(&advice->needs);
    free(advice->deciders_list);
    json_object_put(advice->wanted.tolerations);
    effect_done(&advice->effect);
}

bool advice_is_forbidden(const struct owner *owner)
{
    return owner->profile != NULL && owner->profile->catch_all == CATCH_ALL_NEVER;
}

bool advice_applies(const struct subject *subject, struct findings *out)
{
    const json_object *pod = subject_pod(subject);

    if (pod == NULL || undo_is_asked(subject) ||
        (additions_are_needless(doc_at(pod, "tolerations")) && !ledger_has_entries(subject))) {
        return false;
    }
    if (ledger_is_too_long(subject) && out != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, TOLERATIONS_PATH,
                     "its tolerations are not checked, because they are more than the limit of %d",
                     2 * MOST_TOLERATIONS);
    }
    return !ledger_is_too_long(subject);
}

/* Whether additions to that field would look like drift to the tool that applies it. */
static bool is_compared(const struct advice *advice, const json_object *own, const char *pointer)
{
    const struct applier *applier = advice->applier;
    const struct subject *subject = advice->subject;

    if (applier == NULL || (options_of(advice->subject)->taints.given && !applier->fails)) {
        return false;
    }
    /* An audit does not read the manifest. */
    return applier->compares_unlisted || !doc_is_empty(own) ||
           (subject->writer == NULL && doc_at(subject->object, "metadata", "uid") != NULL) ||
           applier_names(subject->object, kind_path(subject->kind, pointer).text);
}

static void find_decider(struct advice *advice)
{
    struct owner *owner = &advice->owner;
    AUTO_OWNERS_TOLERATIONS struct owners_tolerations owners = {0};

    if (!advice_is_forbidden(owner)) {
        owner_read(advice->subject, owner);
        owners = owners_tolerations_of(advice->subject, owner);
        owner->why = owner->why != NULL ? owner->why : STEAL(owners.why);
    }
    advice->ledger = ledger_of(advice->subject, owners.listed);
    if (advice_is_forbidden(owner)) {
        const char *pointer = owner->uncovered ? NULL : owner->profile->tolerations;
        AUTO_FREE char *title = object_title(doc_string_at(owner->reference, "kind"), NULL,
                                             doc_string_at(owner->reference, "name"));

        advice->decider = DECIDER_PROFILE;
        advice->deciders_list = text_format("%s of %s", text_or(pointer, "the tolerations"), title);
    } else if (owner->why == NULL && owners.place != NULL) {
        advice->decider = DECIDER_OWNER;
        advice->deciders_list = STEAL(owners.place);
    } else if (owner->why != NULL) {
        advice->decider = DECIDER_UNKNOWN;
    } else if (is_compared(advice, doc_at(advice->ledger.own, "tolerations"), TOLERATIONS_PATH)) {
        advice->decider = DECIDER_MANIFEST;
        advice->deciders_list = text_copy("the tolerations in its manifest");
    }
}

/* A RuntimeClass may select the very nodes that a fence would take away. */
static bool may_fence(const struct advice *advice)
{
    const json_object *own = advice->ledger.own;

    return text_is_empty(doc_string_at(own, "runtimeClassName")) &&
           (advice->decider == DECIDER_MANIFEST ||
            !is_compared(advice, scheduling_required_affinity(own), REQUIRED_AFFINITY_PATH));
}

static json_object *whitelist_new(const struct subject *subject)
{
    AUTO_JSON json_object *namespace = NULL;

    lookup_namespace(subject->lookup, subject->namespace, AGE_AT_HAND, &namespace);
    return skim_tree_new(object_annotation(namespace, TOLERATION_WHITELIST_ANNOTATION));
}

static void note_held(const struct advice *advice, struct terrain terrain, struct table *held)
{
    terrain.needs.spec = advice->ledger.own_before;
    terrain.own = doc_at(terrain.needs.spec, "tolerations");
    AUTO_NODE_SELECTION struct node_selection nodes =
        lookup_select_nodes(advice->subject->lookup, &terrain.needs);
    terrain.nodes = &nodes;
    standing_note_held(&terrain, held);
}

static void choose(struct advice *advice, const json_object *evicted)
{
    const struct ledger *ledger = &advice->ledger;
    AUTO_JSON json_object *whitelist = whitelist_new(advice->subject);
    AUTO(table_done) struct table held = {0};
    AUTO(terrain_done)
    struct terrain terrain = {
        .options = options_of(advice->subject),
        .needs = advice->needs,
        .own = doc_at(ledger->own, "tolerations"),
        .earlier = {ledger->noted, ledger->kept.fence},
        .held = &held,
        .evicted = evicted,
        .has_cluster = !advice->is_offline,
        .may_fence = may_fence(advice),
        .is_moved = ledger_placement_changes(ledger),
    };

    if (!doc_is_empty(ledger->noted)) {
        note_held(advice, terrain, &held);
    }
    AUTO_NODE_SELECTION struct node_selection nodes =
        lookup_select_nodes(advice->subject->lookup, &advice->needs);
    bool knows_nodes = nodes.locked != NULL && !advice->is_offline;

    advice->breaks_whitelist = !additions_are_whitelisted(ledger->kept.tolerations, whitelist);
    advice->lacks_nodes = !knows_nodes && !advice->is_offline && !terrain.options->taints.given;
    if (advice->lacks_nodes) {
        advice->wanted = (struct additions){doc_share(ledger->noted), ledger->kept.fence};
        return;
    }
    terrain.nodes = &nodes;
    standing_survey(&terrain);
    advice->lacks_fence = terrain.is_open_to_windows;
    advice->wanted = additions_choose(&terrain, whitelist, &advice->refuser);
    if (knows_nodes) {
        advice->effect = effect_of(&terrain, ledger->kept, advice->wanted);
    } else {
        advice->wanted.fence |= ledger->kept.fence;
    }
}

struct advice advice_of(const struct subject *subject, const json_object *evicted)
{
    struct advice advice = {subject, owner_identify(subject),
                            .applier = applier_of(subject->object),
                            .is_offline = subject_is_offline(subject)};

    find_decider(&advice);
    advice.needs = subject_needs(subject, advice.ledger.own);
    choose(&advice, evicted);
    return advice;
}

static bool tolerations_differ(const struct advice *advice)
{
    return !tolerations_are_same(advice->wanted.tolerations, advice->ledger.kept.tolerations);
}

bool advice_differs(const struct advice *advice)
{
    return tolerations_differ(advice) || advice->wanted.fence != advice->ledger.kept.fence;
}

bool advice_can_be_evicted(const struct advice *advice)
{
    AUTO_JSON json_object *all = ledger_placed_new(doc_at(advice->ledger.own, "tolerations"),
                                                   advice->ledger.kept.tolerations);

    return !additions_withstand(all, "NoExecute");
}

bool advice_matters(const struct advice *advice)
{
    const struct toleration_options *options = options_of(advice->subject);
    const struct effect *effect = &advice->effect;
    bool has_none = doc_is_empty(advice->ledger.kept.tolerations);

    if (effect->gains || effect->loses || effect->fenced != NULL) {
        return true;
    }
    return tolerations_differ(advice) &&
           (advice_can_be_evicted(advice) || advice->breaks_whitelist ||
            (options->taints.given && !options_want_every_taint(options)) ||
            (has_none && (options->taints.given || advice->is_offline)));
}

static void append_difference(const struct advice *advice, struct text *out)
{
    const struct ledger *ledger = &advice->ledger;
    const json_object *wanted = advice->wanted.tolerations;
    AUTO_JSON json_object *surplus = tolerations_without(ledger->kept.tolerations, wanted);
    AUTO_JSON json_object *missing = tolerations_without(wanted, ledger->kept.tolerations);

    if (advice->effect.unfit != NULL) {
        text_printf(out, "and by what Holdfast added it %s", advice->effect.unfit);
    } else if (!doc_is_empty(surplus) && !catch_all_in(missing)) {
        text_printf(out,
                    "and Holdfast added %s, which is more than its nodes and settings now allow",
                    finding_show(surplus).text);
    } else if (doc_is_empty(missing)) {
        text_printf(out, "and the node affinity that Holdfast added %s",
                    text_or(advice->effect.fenced, "is out of date"));
    } else if (unordered_subset(missing, ledger->noted)) {
        text_printf(out, "so it has lost %s, which Holdfast had added", finding_show(missing).text);
    } else if (catch_all_in(doc_at(ledger->own, "tolerations"))) {
        text_append(out, "and the first that matches a taint counts, so the one with "
                         "tolerationSeconds still lets it evict its pods");
    } else {
        text_printf(out, "so it lacks %s%s",
                    catch_all_in(missing) ? CATCH_ALL_WORDS : finding_show(missing).text,
                    advice_can_be_evicted(advice) && additions_withstand(missing, "NoExecute")
                        ? " and a taint can evict its pods"
                        : "");
    }
}

struct finding *advice_report(const struct advice *advice, enum finding_result result,
                              const char *rest, struct findings *out)
{
    AUTO_JSON json_object *pod = ledger_pod_new(&advice->ledger, advice->ledger.kept);
    const json_object *list = doc_at(pod, "tolerations");
    AUTO_TEXT struct text problem = {0};

    append_difference(advice, &problem);
    return findings_add(out, advice->subject, result, TOLERATIONS_PATH, "tolerations are %s, %s%s",
                        finding_show(doc_is_empty(list) ? NULL : list).text, problem.data, rest);
}

struct finding *advice_report_to_decider(const struct advice *advice, enum finding_result result,
                                         const char *rest, struct findings *out)
{
    AUTO_FREE char *reason =
        advice->decider == DECIDER_MANIFEST
            ? text_format("; none is added, because %s may take that for drift%s",
                          advice->applier->name, rest)
            : text_format("; none is added, because %s%s",
                          text_or(advice->owner.why, "its operator would take it out again"), rest);

    if (advice->decider == DECIDER_UNKNOWN) {
        return advice_report(advice, FINDING_UNKNOWN, reason, out);
    }
    return finding_set_remedy(advice_report(advice, result, reason, out), "add it to %s",
                              advice->deciders_list);
}

void advice_recommend(const struct advice *advice, const char *aside, struct finding *finding)
{
    const struct ledger *ledger = &advice->ledger;
    const json_object *wanted = advice->wanted.tolerations;
    AUTO_JSON json_object *pod = ledger_pod_new(ledger, advice->wanted);
    const json_object *list = doc_at(pod, "tolerations");
    AUTO_TEXT struct text remedy = {0};

    if (doc_is_empty(ledger->kept.tolerations) &&
        doc_equal(doc_item(list, doc_count(doc_at(ledger->own, "tolerations"))),
                  doc_item(wanted, 0))) {
        text_printf(&remedy, "add %s to spec.template.spec.tolerations",
                    doc_count(wanted) == 1 ? "it" : "them");
    } else {
        text_printf(&remedy, "make spec.template.spec.tolerations %s", finding_show(list).text);
    }
    if (advice->wanted.fence != 0) {
        text_append(&remedy, ", with a node affinity that keeps it off ");
        fence_describe(advice->wanted.fence, &remedy);
        text_append(&remedy, " nodes");
    }
    finding_set_remedy(finding, "%s%s", remedy.data, aside);
    finding_set_values(finding, doc_at(subject_pod(advice->subject), "tolerations"),
                       doc_count(wanted) == 1 && catch_all_in(wanted) ? doc_item(wanted, 0) : list);
}

void advice_report_unknown_nodes(const struct advice *advice, struct findings *out)
{
    if (advice_can_be_evicted(advice)) {
        findings_add(out, advice->subject, FINDING_UNKNOWN, TOLERATIONS_PATH,
                     "a taint can evict its pods, and no toleration is known to be harmless, "
                     "because the nodes cannot be read");
    }
}
