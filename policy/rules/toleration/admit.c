#include "policy/rules/toleration/admit.h"

#include "model/unordered.h"
#include "policy/rules/toleration/additions.h"
#include "policy/rules/toleration/advice.h"
#include "policy/rules/toleration/crowding.h"
#include "policy/rules/toleration/rewrite.h"
#include "policy/rules/toleration/rolling.h"

#define WAITS " (Holdfast waits for the next rollout, so as not to start one)"

/* A patch that holds in every mode, since it adds nothing new. */
static struct finding *leave_with(const struct subject *subject, const struct ledger *ledger,
                                  struct additions additions, const json_object *noted,
                                  struct findings *out)
{
    AUTO_JSON json_object *patch =
        ledger_has_entries(subject) ? rewrite_patch_new(subject, ledger, additions, noted) : NULL;

    if (doc_is_empty(patch)) {
        return NULL;
    }
    struct finding *finding = findings_add(out, subject, FINDING_ADVICE, TOLERATIONS_PATH,
                                           "Holdfast keeps what it added as it is noted");
    finding->found = doc_share(ledger->written);
    finding->patch = STEAL(patch);
    finding->enforceable = true;
    finding->in_any_mode = true;
    return finding;
}

static void keep(const struct subject *subject, const struct ledger *ledger, struct findings *out)
{
    struct additions kept = ledger->kept;

    /* The writer may now ask for the very nodes that the fence takes away. */
    if (kept.fence != 0 && rolling_is_certain(subject, ledger)) {
        kept.fence &= doc_is_empty(ledger->noted) ? 0 : fence_needed(ledger->own, ~0U);
    }
    struct finding *finding = leave_with(subject, ledger, kept, ledger->noted, out);
    if (finding != NULL && ledger->returns) {
        finding->caveat = text_format("left out %s, which Holdfast had added to that revision and "
                                      "has since withdrawn",
                                      finding_show(ledger->carried).text);
    }
}

/* Takes nothing out of the write, and puts nothing back. */
static void let_stand(const struct subject *subject, const struct ledger *ledger,
                      struct findings *out)
{
    node_traits fence = doc_is_empty(ledger->carried) ? 0 : ledger->kept.fence;

    leave_with(subject, ledger, (struct additions){ledger->carried, fence}, ledger->carried, out);
}

/* With what was added, a wider selector or a dropped toleration would put pods on nodes that the
 * writer keeps them from. */
static bool would_spread(const struct advice *advice)
{
    const struct ledger *ledger = &advice->ledger;

    return !ledger->restates && ledger_placement_changes(ledger) &&
           (!unordered_subset(ledger->kept.tolerations, advice->wanted.tolerations) ||
            advice->effect.fenced != NULL);
}

/* Where the rule may add nothing, it still answers for what it added. */
static void keep_or_narrow(const struct advice *advice, struct findings *out)
{
    if (!would_spread(advice)) {
        keep(advice->subject, &advice->ledger, out);
        return;
    }
    struct additions left = advice->effect.gains ? (struct additions){0} : advice->wanted;
    struct finding *finding =
        leave_with(advice->subject, &advice->ledger, left, left.tolerations, out);
    if (finding != NULL) {
        finding->caveat = text_format(
            "changed what it had added to %s, to suit the pod's new placement",
            doc_is_empty(left.tolerations) ? "nothing" : finding_show(left.tolerations).text);
    }
}

/* What was added goes with the write in which the decider first gives a list of its own. */
static bool takes_over(const struct advice *advice)
{
    const struct ledger *ledger = &advice->ledger;
    bool has_new_list =
        !doc_equal(doc_at(ledger->own, "tolerations"), doc_at(ledger->own_before, "tolerations"));

    return advice->decider != DECIDER_UNKNOWN && !ledger->restates &&
           ((has_new_list && rolling_is_certain(advice->subject, ledger)) || would_spread(advice));
}

static void leave_to_decider(const struct advice *advice, struct findings *out)
{
    const struct subject *subject = advice->subject;
    const struct ledger *ledger = &advice->ledger;
    bool has_additions = !doc_is_empty(ledger->kept.tolerations);
    bool is_taken_over = takes_over(advice);

    if (is_taken_over) {
        struct finding *finding = leave_with(subject, ledger, (struct additions){0}, NULL, out);

        if (finding != NULL && has_additions) {
            finding->caveat =
                text_format("no longer adds %s; if it needs that, add it to %s",
                            finding_show(ledger->kept.tolerations).text, advice->deciders_list);
        }
    } else {
        (advice->decider == DECIDER_PROFILE ? let_stand : keep)(subject, ledger, out);
    }
    if (has_additions && advice->decider == DECIDER_MANIFEST && !is_taken_over) {
        finding_set_remedy(findings_add(out, subject, FINDING_ADVICE, ADDED_TOLERATIONS_PATH,
                                        "%s may take the %s that Holdfast added for drift",
                                        advice->applier->name,
                                        finding_show(ledger->kept.tolerations).text),
                           "add it to %s, or " TO_UNDO, advice->deciders_list);
    } else if (advice_matters(advice) && !advice->owner.uncovered &&
               !unordered_subset(advice->wanted.tolerations, ledger->kept.tolerations)) {
        advice_report_to_decider(advice, FINDING_ADVICE, "", out);
    }
}

static void append_added(const struct advice *advice, struct text *out)
{
    const struct additions *wanted = &advice->wanted;

    if (doc_is_empty(wanted->tolerations)) {
        text_append(out, "took out what it had added");
        return;
    }
    text_append(out, doc_is_empty(advice->ledger.kept.tolerations) ? "added "
                                                                   : "changed what it adds to ");
    if (doc_count(wanted->tolerations) == 1 && catch_all_in(wanted->tolerations)) {
        text_append(out, "the catch-all toleration");
    } else {
        text_printf(out, "the tolerations %s", finding_show(wanted->tolerations).text);
    }
    if (wanted->fence != 0) {
        text_append(out, " and a node affinity against ");
        fence_describe(wanted->fence, out);
        text_append(out, " nodes");
    }
}

static char *caveat_new(const struct advice *advice)
{
    const struct ledger *ledger = &advice->ledger;
    const struct effect *effect = &advice->effect;
    AUTO_TEXT struct text caveat = {0};

    if (effect->change != NULL && effect->kept_off == NULL && advice->wanted.fence == 0 &&
        nodes_count(subject_nodes(advice->subject)) == 0) {
        return NULL;
    }
    append_added(advice, &caveat);
    if (effect->change != NULL) {
        text_printf(&caveat, ", which %s", effect->change);
        if (effect->gains) {
            crowding_describe(advice, &caveat);
        }
        text_append(&caveat, effect->unasked != NULL ? "; " TO_REACH : "");
        text_append(&caveat,
                    doc_is_empty(advice->wanted.tolerations) ? "" : "; to undo that, " TO_UNDO);
    } else if (!advice->is_offline || !catch_all_in(advice->wanted.tolerations)) {
        text_append(&caveat, ", without knowing the nodes");
    } else if (!additions_withstand(doc_at(ledger->own, "tolerations"), "NoSchedule") &&
               !scheduling_selects_an_os(ledger->own, true)) {
        text_append(&caveat, ", but nodeSelector has no kubernetes.io/os, so its pods now reach "
                             "tainted Windows nodes too; select an OS, or " TO_UNDO);
    } else {
        return NULL;
    }
    return text_steal(&caveat);
}

static void change(const struct advice *advice, struct findings *out)
{
    const struct subject *subject = advice->subject;
    AUTO_JSON json_object *patch =
        rewrite_patch_new(subject, &advice->ledger, advice->wanted, advice->wanted.tolerations);

    /* An earlier call for this write has done it. */
    if (doc_is_empty(patch)) {
        return;
    }
    /* The writer sees either the caveat or the finding. */
    bool applies = subject->settings.mode == MODE_ENFORCE;
    struct finding *finding = applies ? findings_add(out, subject, FINDING_VIOLATION,
                                                     TOLERATIONS_PATH, "it lacks additions")
                                      : advice_report(advice, FINDING_VIOLATION, "", out);
    if (applies) {
        finding->found = doc_share(advice->ledger.written);
        finding->caveat = caveat_new(advice);
    } else {
        advice_recommend(advice, "", finding);
        finding->effect = text_copy(advice->effect.change);
    }
    finding->patch = STEAL(patch);
    finding->enforceable = true;
}

static void tell_why_none(const struct advice *advice, struct findings *out)
{
    const struct effect *effect = &advice->effect;

    if (advice->lacks_nodes) {
        advice_report_unknown_nodes(advice, out);
    } else if (advice->refuser != NULL) {
        findings_add(out, advice->subject, FINDING_ADVICE, TOLERATIONS_PATH,
                     "Holdfast adds no toleration, because %s would refuse its pods",
                     advice->refuser);
    } else if (advice->lacks_fence) {
        finding_set_remedy(findings_add(out, advice->subject, FINDING_ADVICE, TOLERATIONS_PATH,
                                        "Holdfast adds no toleration, because " LACKS_FENCE),
                           TO_SELECT_AN_OS);
    } else if (effect->kept_off != NULL && !options_of(advice->subject)->taints.given &&
               !additions_withstand(doc_at(advice->ledger.own, "tolerations"), "NoExecute")) {
        struct finding *finding = findings_add(
            out, advice->subject, FINDING_ADVICE, TOLERATIONS_PATH,
            "a taint can evict its pods, but Holdfast adds no toleration, so that it %s",
            effect->kept_off);

        finding->remedy = effect->unasked != NULL ? text_copy(TO_REACH) : NULL;
    }
}

void admit_check(const struct subject *subject, struct findings *out)
{
    if (!advice_applies(subject, out)) {
        return;
    }
    AUTO_ADVICE struct advice advice = advice_of(subject, NULL);
    if (advice.decider != DECIDER_HOLDFAST) {
        leave_to_decider(&advice, out);
        return;
    }
    bool is_time = !advice.ledger.restates &&
                   (rolling_is_certain(subject, &advice.ledger) || would_spread(&advice));
    bool changes = is_time && advice_differs(&advice);
    if (!changes || subject->settings.mode != MODE_ENFORCE) {
        keep_or_narrow(&advice, out);
    }
    if (changes && (subject->settings.mode == MODE_ENFORCE || advice_matters(&advice))) {
        change(&advice, out);
    } else if (advice_matters(&advice)) {
        advice_recommend(&advice, WAITS, advice_report(&advice, FINDING_VIOLATION, "", out));
    } else if (is_time && doc_is_empty(advice.wanted.tolerations)) {
        tell_why_none(&advice, out);
    }
}

/* The two exemptions that are made for this: an override that names a DaemonSet ends a fight with
 * its operator, and the annotation lets kubectl rollout undo, which names no field manager, take
 * back a repair. */
static bool is_asked_to_let_go(const struct subject *subject)
{
    if (subject_owner(subject) != NULL && subject->settings.mode == MODE_IGNORE &&
        subject->overridden != NULL &&
        (subject->overridden->by_name & RULE_BIT(subject->rule)) != 0) {
        return true;
    }
    return object_ignores(subject->object, RULE_NAME) && subject_is_persons_write(subject) &&
           subject->writer->field_manager == NULL;
}

/* With `yields`, it leaves a write alone that the other route has seen. */
static void only_keep(const struct subject *subject, bool yields, struct findings *out)
{
    if (subject->old == NULL || !ledger_has_entries(subject) || !advice_applies(subject, NULL)) {
        return;
    }
    AUTO_LEDGER struct ledger ledger = ledger_of(subject, NULL);
    if (text_equal(doc_string_at(ledger.trace, "reason"), TRACE_BY_WEBHOOK) && yields) {
        return;
    }
    if (is_asked_to_let_go(subject)) {
        let_stand(subject, &ledger, out);
    } else if (ledger_placement_changes(&ledger)) {
        AUTO_ADVICE struct advice advice = advice_of(subject, NULL);

        keep_or_narrow(&advice, out);
    } else {
        keep(subject, &ledger, out);
    }
}

void admit_check_keep(const struct subject *subject, struct findings *out)
{
    only_keep(subject, true, out);
}

void admit_check_exempt(const struct subject *subject, struct findings *out)
{
    if (subject->settings.mode == MODE_IGNORE || object_ignores(subject->object, RULE_NAME)) {
        only_keep(subject, false, out);
    }
}

bool admit_needs_more(const struct subject *subject)
{
    const json_object *pod = subject_pod(subject);

    if (ledger_has_entries(subject)) {
        return true;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject);
    /* The usual create or restart gives no list that anyone could hold. */
    return advice_applies(subject, NULL) && !advice_is_forbidden(&owner) &&
           (!rolling_is_announced(subject) || !doc_is_empty(doc_at(pod, "tolerations")) ||
            scheduling_required_affinity(pod) != NULL || applier_of(subject->object) != NULL ||
            crowding_may_matter(pod));
}
