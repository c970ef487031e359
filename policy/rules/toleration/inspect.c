#include "policy/rules/toleration/inspect.h"

#include "base/json/pointer.h"
#include "policy/rules/toleration/advice.h"
#include "policy/rules/toleration/evictions.h"
#include "policy/rules/toleration/rewrite.h"

enum {
    MOST_NAMED = 5
};

/* Of the nodes that it was evicted from, those that `taints` does not keep it off. */
static json_object *evicted_new(const struct subject *subject)
{
    const struct toleration_options *options = options_of(subject);
    json_object *evicted = doc_object_new();

    DOC_EACH_MEMBER (node, doc_at(subject->observed, EVICTIONS_KEY)) {
        if (!options->taints.given || options_want_key(options, doc_string(node.value))) {
            doc_set(evicted, node.key, doc_share(node.value));
        }
    }
    return evicted;
}

static void append_evictions(const json_object *evicted, struct text *out)
{
    AUTO_TEXT_LIST struct text_list names = {.most = MOST_NAMED};

    DOC_EACH_MEMBER (node, evicted) {
        text_list_add(&names, "%s (%s)", node.key, text_or(doc_string(node.value), ""));
    }
    if (names.count > 0) {
        text_printf(out, "; a taint has evicted it from %s%s", names.text.data,
                    names.count > MOST_NAMED ? " nodes" : "");
    }
}

static bool has_lost_some(const struct advice *advice)
{
    return doc_count(advice->ledger.kept.tolerations) < doc_count(advice->ledger.noted);
}

static enum severity severity_of(const struct advice *advice, const json_object *evicted)
{
    const struct effect *effect = &advice->effect;

    if (advice->needs.is_unknown && effect->gains) {
        return SEVERITY_MEDIUM;
    }
    if (!doc_is_empty(evicted) || effect->missed != NULL || effect->unfit != NULL ||
        effect->loses || (effect->gains && !effect->gains_unasked) || advice->breaks_whitelist) {
        return SEVERITY_HIGH;
    }
    return effect->change == NULL || effect->stays_off_evictor || effect->fenced != NULL ||
                   has_lost_some(advice)
               ? SEVERITY_MEDIUM
               : SEVERITY_LOW;
}

static struct finding *report_difference(const struct advice *advice, const char *rest,
                                         struct findings *out)
{
    const struct subject *subject = advice->subject;
    bool is_stored = doc_at(subject->object, "metadata", "uid") != NULL;

    if (advice->decider != DECIDER_HOLDFAST && (is_stored || advice->decider != DECIDER_MANIFEST)) {
        if (advice->effect.loses || advice->breaks_whitelist) {
            return finding_set_remedy(advice_report(advice, FINDING_VIOLATION, rest, out),
                                      "to take that out, " TO_UNDO);
        }
        return advice_report_to_decider(advice, FINDING_VIOLATION, rest, out);
    }
    struct finding *finding = advice_report(advice, FINDING_VIOLATION, rest, out);
    advice_recommend(advice, "", finding);
    if (advice->effect.gains_unasked) {
        finding_set_remedy(finding, "Holdfast mends that with its next rollout, after which it %s",
                           advice->effect.change);
    } else if (!advice->needs.is_unknown || !advice->effect.gains) {
        finding->patch =
            rewrite_patch_new(subject, &advice->ledger, advice->wanted, advice->wanted.tolerations);
    }
    return finding;
}

/* No toleration that Holdfast may add changes this. */
static struct finding *report_standstill(const struct advice *advice, const char *rest,
                                         struct findings *out)
{
    const struct effect *effect = &advice->effect;
    const json_object *list = doc_at(subject_pod(advice->subject), "tolerations");
    struct finding *finding =
        findings_add(out, advice->subject, FINDING_VIOLATION, TOLERATIONS_PATH,
                     "tolerations are %s%s", finding_show(list).text, rest);

    finding_set_values(finding, list, NULL);
    if (advice->lacks_fence && effect->unasked == NULL) {
        return finding_set_remedy(finding, TO_SELECT_AN_OS);
    }
    if (advice->deciders_list != NULL && effect->unfit == NULL) {
        return finding_set_remedy(finding, "if it belongs there, add those taints to %s",
                                  advice->deciders_list);
    }
    if (effect->unfit == NULL && effect->missed == NULL) {
        return finding_set_remedy(finding, TO_REACH);
    }
    if (advice->refuser == NULL && advice->needs.imposed != NULL) {
        return finding_set_remedy(finding, "repeat the node selectors %s in its nodeSelector",
                                  finding_show(advice->needs.imposed).text);
    }
    return advice->refuser != NULL
               ? finding_set_remedy(finding, "%s refuses what it would take", advice->refuser)
               : finding_set_remedy(finding,
                                    "fit and unfit nodes share their taints, so " TO_SELECT_AN_OS
                                    ", or give the unfit nodes a taint of their own");
}

/* The nodes that it stays off are named, though no fix brings it there. */
static json_object *impact_patch_new(const struct advice *advice)
{
    const struct effect *effect = &advice->effect;

    if (effect->unasked == NULL && effect->missed == NULL && !effect->gains_unasked) {
        return NULL;
    }
    AUTO_JSON json_object *tolerations = doc_array_new();
    json_object *patch = doc_array_new();

    doc_append_all(tolerations, advice->wanted.tolerations);
    TABLE_EACH (row, &effect->keys_beyond) {
        doc_append(tolerations, toleration_new(row.key, NULL, NULL));
    }
    node_traits fence = effect->fenced != NULL ? advice->wanted.fence : effect->shunned;
    patch_append(patch, "add", kind_path(advice->subject->kind, POD_SPEC_PATH).text,
                 ledger_pod_new(&advice->ledger, (struct additions){tolerations, fence}));
    return patch;
}

static bool is_left_to_owner(const struct advice *advice, const json_object *evicted)
{
    return (advice->decider == DECIDER_OWNER || advice->decider == DECIDER_PROFILE) &&
           doc_is_empty(evicted) && advice->effect.unfit == NULL && !advice->breaks_whitelist;
}

void inspect_tolerations(const struct subject *subject, struct findings *out)
{
    if (!advice_applies(subject, out)) {
        return;
    }
    AUTO_JSON json_object *evicted = evicted_new(subject);
    AUTO_ADVICE struct advice advice = advice_of(subject, evicted);
    const struct effect *effect = &advice.effect;
    bool matters = advice_matters(&advice);
    AUTO_TEXT struct text rest = {0};

    if (is_left_to_owner(&advice, evicted)) {
        return;
    }
    if (advice.lacks_nodes && !matters) {
        advice_report_unknown_nodes(&advice, out);
        return;
    }
    append_evictions(evicted, &rest);
    const char *const clauses[] = {matters ? NULL : effect->unfit, effect->missed, effect->unasked};
    for (size_t i = 0; i < ARRAY_LEN(clauses); i++) {
        text_printf(&rest, "%s%s", clauses[i] != NULL ? "; it " : "", text_or(clauses[i], ""));
    }
    if (!matters && advice.is_offline && !options_of(subject)->taints.given &&
        advice_can_be_evicted(&advice)) {
        text_append(&rest, "; a taint can evict its pods, and a wildcard would bring it to tainted "
                           "nodes that the input names");
    }
    if (!matters && advice.lacks_fence && advice_can_be_evicted(&advice)) {
        text_append(&rest, "; a taint can evict its pods, and " LACKS_FENCE);
    }
    if (advice.breaks_whitelist) {
        text_append(&rest, "; the toleration whitelist of its namespace refuses its pods for what "
                           "Holdfast added");
    }
    if (matters || rest.size > 0) {
        struct finding *finding = matters ? report_difference(&advice, rest.data, out)
                                          : report_standstill(&advice, rest.data, out);

        if (finding->result == FINDING_VIOLATION) {
            finding->severity = severity_of(&advice, evicted);
            finding->is_weighed = true;
            /* An eviction makes it another finding, which is announced again. */
            if (finding->wanted == NULL && !doc_is_empty(evicted)) {
                finding->wanted = doc_share(evicted);
            }
            finding->impact_patch = impact_patch_new(&advice);
        }
    } else if (advice.needs.is_unknown && effect->kept_off != NULL) {
        findings_add(
            out, subject, FINDING_UNKNOWN, TOLERATIONS_PATH,
            "it %s; whether it could run there is unknown, because its RuntimeClass cannot be read",
            effect->kept_off);
    }
}
