#include "policy/rules/toleration/undo.h"

#include "model/tolerations.h"
#include "policy/rules/toleration/ledger.h"

#define UNDO_VALUE "toleration"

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

/* The note stays, so that a rollback to a revision with the additions does not bring them back. */
static json_object *unwanted_new(const struct subject *subject)
{
    json_object *noted = tolerations_added_new(subject->old);

    noted = noted != NULL ? noted : tolerations_added_new(subject->object);
    if (noted == NULL) {
        /* Earlier releases added only this, and noted nothing. */
        noted = doc_array_new();
        doc_append(noted, catch_all_new());
    }
    return noted;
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
    if (object_pod_spec(subject->object) == NULL || subject->old == NULL ||
        !undo_is_asked(subject)) {
        return;
    }
    struct ledger ledger = {.present =
                                doc_array_at(object_pod_spec(subject->object), "tolerations")};
    AUTO_JSON json_object *unwanted = unwanted_new(subject);
    AUTO_JSON json_object *own = tolerations_without(ledger.present, unwanted);
    AUTO_JSON json_object *patch = ledger_list_patch_new(&ledger, own);
    bool removes = !doc_is_empty(patch);

    if (object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL) {
        object_patch_annotation(subject->object, "/metadata", ADDED_TOLERATIONS_ANNOTATION,
                                doc_print(unwanted), patch);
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
