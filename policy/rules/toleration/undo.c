#include "policy/rules/toleration/undo.h"

#include "policy/links/profiled.h"
#include "policy/rules/toleration/rewrite.h"

static bool has_annotation(const json_object *object)
{
    return text_equal(object_annotation(object, UNDO_ANNOTATION), RULE_NAME);
}

/* A write that drops the note of additions too has replaced the whole object, and means no more by
 * it. One that drops only this annotation takes the undoing back. */
bool undo_is_asked(const struct subject *subject)
{
    return has_annotation(subject->object) ||
           (has_annotation(subject->old) &&
            object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL);
}

/* What its owner lists stays. */
static struct ledger ledger_under_owner(const struct subject *subject)
{
    AUTO_OWNER struct owner owner = owner_identify(subject);

    if (doc_is_empty(doc_at(subject_pod(subject), "tolerations"))) {
        return ledger_of(subject, NULL);
    }
    owner_read(subject, &owner);
    AUTO_OWNERS_TOLERATIONS struct owners_tolerations owners =
        owners_tolerations_of(subject, &owner);
    return ledger_of(subject, owners.listed);
}

void undo_check(const struct subject *subject, struct findings *out)
{
    const char *value = object_annotation(subject->object, UNDO_ANNOTATION);

    if (value != NULL && !has_annotation(subject->object)) {
        finding_set_remedy(findings_add(out, subject, FINDING_ADVICE, "/metadata/annotations",
                                        UNDO_ANNOTATION " is \"%.60s\", which does nothing", value),
                           "its only value is \"" RULE_NAME "\"");
        return;
    }
    if (subject_pod(subject) == NULL || !undo_is_asked(subject) || ledger_is_too_long(subject)) {
        return;
    }
    AUTO_LEDGER struct ledger ledger = ledger_under_owner(subject);
    AUTO_JSON json_object *patch = rewrite_patch_new(subject, &ledger, (struct additions){0}, NULL);
    const json_object *taken = ledger.returns ? ledger.carried : ledger.kept.tolerations;

    if (value == NULL) {
        object_patch_annotation(subject->object, "/metadata", UNDO_ANNOTATION, RULE_NAME, patch);
    }
    if (doc_is_empty(patch)) {
        return;
    }
    struct finding *finding = findings_add(out, subject, FINDING_ADVICE, TOLERATIONS_PATH,
                                           "it asks for the added tolerations to be taken out");
    finding->patch = STEAL(patch);
    finding->enforceable = true;
    finding->in_any_mode = true;
    if (!doc_is_empty(taken)) {
        finding->caveat = text_format("took out the tolerations %s, and adds none while it has the "
                                      "annotation " UNDO_ANNOTATION,
                                      finding_show(taken).text);
    }
}

const char *undo_fault(const struct subject *subject)
{
    if (!kind_is(subject->kind, KIND_PER_NODE)) {
        return "does nothing on this kind";
    }
    if (!text_equal(object_annotation(subject->object, UNDO_ANNOTATION), RULE_NAME)) {
        return "does nothing; its only value is \"" RULE_NAME "\"";
    }
    const json_object *list = doc_array_at(subject_pod(subject), "tolerations");
    AUTO_JSON json_object *added = note_additions_new(subject->kind, subject->object);
    AUTO_JSON json_object *own = tolerations_without(list, added);
    bool has_additions = doc_count(own) < doc_count(list);

    if (subject->namespace != NULL &&
        names_match(&subject->config->exclude_namespaces, subject->namespace) &&
        (has_additions || (added == NULL && catch_all_in(list)))) {
        return "has taken nothing out, because the webhook leaves its namespace alone; remove the "
               "tolerations by hand";
    }
    return has_additions ? "has taken nothing out, because the webhook did not see it" : NULL;
}

char *undo_describe_new(const struct subject *subject)
{
    AUTO_JSON json_object *added = note_additions_new(subject->kind, subject->object);
    bool has_fence = fence_in(doc_at(subject_pod(subject), "affinity")) != 0;

    return kind_is(subject->kind, KIND_PER_NODE) && (!doc_is_empty(added) || has_fence)
               ? text_format("%s%s", finding_show(added).text,
                             has_fence ? " and a node affinity" : "")
               : NULL;
}
