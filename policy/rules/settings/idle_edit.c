#include "policy/rules/settings/idle_edit.h"

#include "base/clock.h"
#include "model/plain_value.h"
#include "policy/family/edits.h"
#include "policy/family/wording.h"
#include "policy/owners_operator.h"

enum {
    MOST_NAMED = 5,
    LOW_LASTS_S =
        24 * 3600, /* many edits rightly reach no object, and should not be told for ever */
};

/* Whether the new value is one that a child would have to change for. */
static bool calls_for_a_change(const struct subject *subject, const char *pointer)
{
    const struct comparison *comparison = comparison_of(subject->family);
    const struct wishes *wishes = &comparison->wishes;

    ARRAY_EACH (wish, wishes->items, wishes->count) {
        /* Those two have findings of their own, which know when they may rightly differ. */
        if (!text_equal(wish->pointer, pointer) || wish->section->is_off ||
            wish->pod_field != NULL || wish->setting != NULL) {
            continue;
        }
        for (size_t i = 0; i < wish->leaves.count; i++) {
            if (!comparison_has_arrived(comparison, wish, &wish->leaves.items[i]) &&
                !plain_is_commonplace(wish->leaves.items[i].text)) {
                return true;
            }
        }
    }
    return false;
}

/* The drift of one is told on its workload, and a second finding would only repeat that. */
static bool is_a_pod_field(const struct subject *subject, const char *pointer)
{
    const struct wishes *wishes = &comparison_of(subject->family)->wishes;

    ARRAY_EACH (wish, wishes->items, wishes->count) {
        if (wish->pod_field != NULL && text_equal(wish->pointer, pointer)) {
            return true;
        }
    }
    return false;
}

void idle_edit_check(const struct subject *subject, const json_object *edit, struct findings *out)
{
    time_t at = doc_int_at(edit, "at");
    size_t named = 0;

    if (edit == NULL || family_waits_for_others(subject->family, NULL)) {
        return;
    }
    AUTO_JSON json_object *operators = owners_operators_new(subject, subject->object);
    /* The rule `progress` tells of that once. */
    if (owners_operator_down(operators) != NULL) {
        return;
    }
    DOC_EACH_ITEM (field, doc_at(edit, "fields")) {
        const char *pointer = text_or(doc_string(field.value), "");
        bool has_reached =
            calls_for_a_change(subject, pointer) && edits_has_reached_before(subject, pointer);

        if (wording_has_said(out, pointer, NULL) || family_dismisses(subject, NULL, pointer) ||
            is_a_pod_field(subject, pointer) ||
            (!has_reached && subject->now >= at + LOW_LASTS_S) || named++ >= MOST_NAMED) {
            continue;
        }
        struct finding *finding = findings_add(
            out, subject, FINDING_VIOLATION, pointer,
            "%s was edited at %s, and none of its children has changed since%s", pointer,
            clock_format(at).text, has_reached ? ", though that field has reached one before" : "");
        finding->severity = has_reached ? SEVERITY_MEDIUM : SEVERITY_LOW;
        finding->wanted = doc_share(doc_at(edit, "at"));
        family_blame(finding, subject, NULL, pointer, has_reached ? BASIS_LEARNED : BASIS_INFERRED);
        findings_recheck_at(out, has_reached ? 0 : at + LOW_LASTS_S);
    }
}
