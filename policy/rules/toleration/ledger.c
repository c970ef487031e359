#include "policy/rules/toleration/ledger.h"

#include "base/json/pointer.h"
#include "model/tolerations.h"
#include "policy/field_managers.h"
#include "policy/rollout_mark.h"

void ledger_done(struct ledger *ledger)
{
    json_object_put(ledger->own);
    json_object_put(ledger->added);
    json_object_put(ledger->earlier);
    json_object_put(ledger->old_own);
    json_object_put(ledger->old_added);
}

/* Splits the list by what an annotation says was added. */
static void split(const json_object *list, const json_object *noted, json_object **own,
                  json_object **added)
{
    *own = tolerations_without(list, noted);
    *added = doc_count(*own) < doc_count(list) ? tolerations_without(list, *own) : doc_array_new();
}

struct ledger ledger_of(const struct subject *subject)
{
    struct ledger ledger = {.present =
                                doc_array_at(object_pod_spec(subject->object), "tolerations"),
                            .old = doc_array_at(object_pod_spec(subject->old), "tolerations")};
    AUTO_JSON json_object *noted = tolerations_added_new(subject->object);
    AUTO_JSON json_object *old_noted = tolerations_added_new(subject->old);

    ledger.restates = noted != NULL && (old_noted == NULL || !doc_equal(noted, old_noted));
    /* Earlier releases noted nothing. A catch-all that a write drops is taken to be theirs. */
    if (old_noted == NULL && catch_all_in(ledger.old) && !catch_all_in(ledger.present)) {
        old_noted = doc_array_new();
        doc_append(old_noted, catch_all_new());
    }
    split(ledger.old, old_noted, &ledger.old_own, &ledger.old_added);
    split(ledger.present, ledger.restates || subject->old == NULL ? noted : old_noted, &ledger.own,
          &ledger.added);
    ledger.earlier =
        doc_share(ledger.restates || subject->old == NULL ? ledger.added : ledger.old_added);
    return ledger;
}

/* A copy that shares all but the path to the pod spec's members. */
static json_object *shallow_copy(const json_object *map)
{
    json_object *copy = doc_object_new();

    DOC_EACH_MEMBER (member, map) {
        doc_set(copy, member.key, doc_share(member.value));
    }
    return copy;
}

bool ledger_is_same_template(const struct ledger *ledger, const struct subject *subject)
{
    if (subject->old == NULL) {
        return false;
    }
    if (doc_equal(ledger->present, ledger->old)) {
        return !rollout_mark_aside_changes(subject->object, subject->old);
    }
    if (ledger->restates || !doc_equal(ledger->own, ledger->old_own)) {
        return false;
    }
    AUTO_JSON json_object *with_old_list = doc_object_new();
    json_object *template = shallow_copy(doc_at(subject->object, "spec", "template"));
    json_object *pod = shallow_copy(object_pod_spec(subject->object));

    doc_set(doc_ensure_object(with_old_list, "spec"), "template", template);
    doc_set(template, "spec", pod);
    doc_set(pod, "tolerations", doc_share(ledger->old));
    return !rollout_mark_aside_changes(with_old_list, subject->old);
}

json_object *ledger_list_patch_new(const struct ledger *ledger, const json_object *tolerations)
{
    json_object *patch = doc_array_new();
    size_t count = doc_count(ledger->present);
    size_t same = 0;

    while (same < count &&
           doc_equal(doc_item(ledger->present, same), doc_item(tolerations, same))) {
        same++;
    }
    if (same == count && (count > 0 || doc_is_empty(tolerations))) {
        for (size_t i = count; i < doc_count(tolerations); i++) {
            patch_append(patch, "add", TOLERATIONS_PATH "/-", doc_share(doc_item(tolerations, i)));
        }
    } else if (doc_is_empty(tolerations)) {
        patch_append(patch, "remove", TOLERATIONS_PATH, NULL);
    } else {
        patch_append(patch, "add", TOLERATIONS_PATH, doc_share(tolerations));
    }
    return patch;
}

void ledger_append_note(const struct ledger *ledger, const struct subject *subject,
                        const json_object *additions, json_object *patch)
{
    const char *noted = object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION);

    if (doc_is_empty(additions)) {
        /* Beside a dropped undo annotation, the note shows that it was dropped on purpose. */
        if (noted != NULL && object_annotation(subject->old, UNDO_ANNOTATION) == NULL) {
            patch_append(patch, "remove", ADDED_TOLERATIONS_PATH, NULL);
        }
        return;
    }
    const char *note = doc_print(additions);
    if (!text_equal(noted, note)) {
        object_patch_annotation(subject->object, "/metadata", ADDED_TOLERATIONS_ANNOTATION, note,
                                patch);
    }
    if (subject->writer != NULL) {
        field_managers_hand_back(subject->object,
                                 doc_equal(ledger->own, ledger->old_own) ? subject->old : NULL,
                                 TOLERATIONS_PATH, patch);
    }
}
