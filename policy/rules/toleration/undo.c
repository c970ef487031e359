#include "policy/rules/toleration/undo.h"

#include "model/tolerations.h"
#include "policy/field_managers.h"
#include "policy/rules/toleration/ledger.h"
#include "policy/wanted_placement.h"

#define UNDO_PATH "/metadata/annotations/holdfast.dev~1undo"

static bool has_annotation(const json_object *object)
{
    return text_equal(object_annotation(object, UNDO_ANNOTATION), UNDO_VALUE);
}

/* A write that drops the note of additions too has replaced the whole object, and means no more by
 * it. One that drops only this annotation takes the undoing back. */
bool undo_is_asked(const struct subject *subject)
{
    return has_annotation(subject->object) ||
           (has_annotation(subject->old) &&
            object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL);
}

bool undo_needs_managers(const struct subject *subject)
{
    return undo_is_asked(subject) &&
           !doc_is_empty(doc_at(object_pod_spec(subject->object), "tolerations"));
}

/* Whether this write gives the list as a manifest or an operator has it, unlike a rollback. */
static bool states_own_list(const struct subject *subject, const struct ledger *ledger)
{
    const char *tool = field_managers_manifest_tool(subject->object, TOLERATIONS_PATH);

    if (subject->old == NULL || ledger->restates) {
        return false;
    }
    if (doc_equal(ledger->present, ledger->old)) {
        return tool != NULL && !has_annotation(subject->old) &&
               text_equal(tool, field_managers_manifest_tool(subject->object, UNDO_PATH));
    }
    return tool != NULL || (ledger->returns && object_controller(subject->object) != NULL &&
                            !subject_is_persons_write(subject));
}

/* Earlier releases added only the catch-all, and noted nothing. */
static void guess_catch_all(const struct subject *subject, struct ledger *ledger)
{
    if (subject->old == NULL || has_annotation(subject->old) || ledger->noted != NULL ||
        ledger->restates || !catch_all_in(ledger->old) || ledger_has_own_catch_all(subject->old)) {
        return;
    }
    ledger->noted = doc_array_new();
    doc_append(ledger->noted, catch_all_new());
    if (catch_all_in(ledger->present)) {
        doc_append(ledger->added, catch_all_new());
    }
}

static json_object *unwanted_new(const struct subject *subject, const struct ledger *ledger)
{
    if (doc_is_empty(ledger->added) || states_own_list(subject, ledger)) {
        return doc_array_new();
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    owner_read(subject, &owner);
    AUTO_WANTED struct wanted_placement wanted = wanted_placement(&owner);
    return tolerations_without(ledger->added, wanted.tolerations.listed);
}

void undo_check(const struct subject *subject, struct findings *out)
{
    const char *value = object_annotation(subject->object, UNDO_ANNOTATION);

    if (value != NULL && !has_annotation(subject->object)) {
        finding_set_remedy(findings_add(out, subject, FINDING_ADVICE, "/metadata/annotations",
                                        UNDO_ANNOTATION " is \"%.60s\", which does nothing", value),
                           "its only value is \"" UNDO_VALUE "\"");
        return;
    }
    if (object_pod_spec(subject->object) == NULL || !undo_is_asked(subject) ||
        ledger_is_too_long(subject)) {
        return;
    }
    AUTO_LEDGER struct ledger ledger = ledger_of(subject);
    guess_catch_all(subject, &ledger);
    AUTO_JSON json_object *unwanted = unwanted_new(subject, &ledger);
    AUTO_JSON json_object *own = tolerations_without(ledger.present, unwanted);
    AUTO_JSON json_object *patch = ledger_list_patch_new(&ledger, own);
    bool removes = !doc_is_empty(patch);

    ledger_append_note(&ledger, subject, own, NULL, true, patch);
    if (removes) {
        ledger_append_hand_back(&ledger, subject, patch);
    }
    if (value == NULL) {
        object_patch_annotation(subject->object, "/metadata", UNDO_ANNOTATION, UNDO_VALUE, patch);
    }
    if (doc_is_empty(patch)) {
        return;
    }
    struct finding *finding = findings_add(out, subject, FINDING_ADVICE, TOLERATIONS_PATH,
                                           "it asks for the added tolerations to be taken out");
    finding->patch = STEAL(patch);
    finding->enforceable = true;
    finding->in_any_mode = true;
    if (removes) {
        finding->caveat = text_format("took out the tolerations %s, and adds none while it has the "
                                      "annotation " UNDO_ANNOTATION,
                                      finding_show(unwanted).text);
    }
}
