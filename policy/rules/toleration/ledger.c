#include "policy/rules/toleration/ledger.h"

#include <string.h>

#include "base/json/pointer.h"
#include "model/tolerations.h"
#include "model/unordered.h"
#include "policy/field_managers.h"
#include "policy/rollout_mark.h"

/* All of an object's annotations together may have 256 KiB. */
enum {
    MOST_WITHDRAWN_BYTES = 32 * 1024
};

void ledger_done(struct ledger *ledger)
{
    json_object_put(ledger->own);
    json_object_put(ledger->added);
    json_object_put(ledger->earlier);
    json_object_put(ledger->old_own);
    json_object_put(ledger->old_added);
    json_object_put(ledger->noted);
    json_object_put(ledger->withdrawn);
}

/* Splits the list by what an annotation says was added. */
static void split(const json_object *list, const json_object *noted, json_object **own,
                  json_object **added)
{
    *own = tolerations_without(list, noted);
    *added = doc_count(*own) < doc_count(list) ? tolerations_without(list, *own) : doc_array_new();
}

static const json_object *list_of(const json_object *workload)
{
    return doc_array_at(object_pod_spec(workload), "tolerations");
}

bool ledger_is_too_long(const struct subject *subject)
{
    return doc_count(list_of(subject->object)) > 2 * MOST_TOLERATIONS ||
           doc_count(list_of(subject->old)) > 2 * MOST_TOLERATIONS;
}

bool ledger_has_own_catch_all(const json_object *workload)
{
    return doc_count(list_of(workload)) == 1 && catch_all_in(list_of(workload)) &&
           field_managers_manifest_tool(workload, TOLERATIONS_PATH) != NULL;
}

/* Earlier releases appended a catch-all and noted nothing. A repeated apply drops just that. */
static bool drops_unnoted_catch_all(const struct ledger *ledger, const struct subject *subject)
{
    size_t count = doc_count(ledger->present);

    if (doc_count(ledger->old) != count + 1 || !catch_all_is(doc_item(ledger->old, count)) ||
        catch_all_in(ledger->present)) {
        return false;
    }
    DOC_EACH_ITEM (item, ledger->present) {
        if (!doc_equal(item.value, doc_item(ledger->old, item.index))) {
            return false;
        }
    }
    /* A tool that still holds the field applies an empty list, as it may have done before. */
    return !ledger_has_own_catch_all(subject->old) ||
           field_managers_manifest_tool(subject->object, TOLERATIONS_PATH) != NULL;
}

struct ledger ledger_of(const struct subject *subject)
{
    struct ledger ledger = {.present = list_of(subject->object), .old = list_of(subject->old)};
    AUTO_JSON json_object *noted = tolerations_noted_new(subject->object);
    AUTO_JSON json_object *old_ours = tolerations_added_new(subject->old);

    ledger.noted = subject->old != NULL ? tolerations_noted_new(subject->old) : doc_share(noted);
    ledger.restates = noted != NULL && (subject->old == NULL || !doc_equal(noted, ledger.noted));
    /* A write that drops both annotations has replaced the whole object, and means no more. */
    ledger.withdrawn = tolerations_withdrawn_new(noted != NULL ? subject->object : subject->old);
    ledger.guesses = old_ours == NULL && drops_unnoted_catch_all(&ledger, subject);
    if (ledger.guesses) {
        ledger.noted = doc_array_new();
        doc_append(ledger.noted, catch_all_new());
        old_ours = doc_share(ledger.noted);
    }
    const json_object *ours = ledger.restates ? noted : ledger.noted;
    const json_object *back = tolerations_back_at(ledger.present, ours, ledger.withdrawn);

    split(ledger.old, old_ours, &ledger.old_own, &ledger.old_added);
    split(ledger.present, back != NULL ? back : ours, &ledger.own, &ledger.added);
    ledger.returns = back != NULL && subject->old != NULL && !doc_equal(ledger.present, ledger.old);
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

/* The lists of additions that only old revisions will have, the newest first. */
static json_object *withdrawn_new(const struct ledger *ledger, const json_object *tolerations,
                                  const json_object *additions)
{
    AUTO_JSON json_object *all = doc_array_new();
    json_object *kept = doc_array_new();
    size_t bytes = 0;

    if (ledger->noted != NULL) {
        doc_append(all, doc_share(ledger->noted));
    }
    doc_append_all(all, ledger->withdrawn);
    DOC_EACH_ITEM (former, all) {
        /* One that would seem to be back has become the DaemonSet's own. */
        if (doc_is_empty(former.value) || doc_equal(former.value, additions) ||
            (former.index > 0 && doc_equal(former.value, ledger->noted)) ||
            tolerations_are_back(tolerations, additions, former.value)) {
            continue;
        }
        bytes += strlen(doc_print(former.value));
        if (doc_count(kept) < MOST_WITHDRAWN && bytes <= MOST_WITHDRAWN_BYTES) {
            doc_append(kept, doc_share(former.value));
        }
    }
    return kept;
}

/* A NULL value removes it. */
static void annotate(const json_object *object, const char *key, const char *value,
                     json_object *patch)
{
    const char *found = object_annotation(object, key);

    if (value != NULL && !text_equal(found, value)) {
        object_patch_annotation(object, "/metadata", key, value, patch);
    } else if (value == NULL && found != NULL) {
        AUTO_FREE char *path = pointer_join("/metadata/annotations", key);

        patch_append(patch, "remove", path, NULL);
    }
}

void ledger_append_note(const struct ledger *ledger, const struct subject *subject,
                        const json_object *tolerations, const json_object *additions, bool always,
                        json_object *patch)
{
    AUTO_JSON json_object *withdrawn = withdrawn_new(ledger, tolerations, additions);
    /* Beside another annotation that a write drops, the note shows that this is on purpose. */
    bool notes_none = always || !doc_is_empty(withdrawn) ||
                      object_annotation(subject->old, UNDO_ANNOTATION) != NULL;
    const char *none = notes_none ? "[]" : NULL;

    annotate(subject->object, ADDED_TOLERATIONS_ANNOTATION,
             doc_is_empty(additions) ? none : doc_print(additions), patch);
    annotate(subject->object, WITHDRAWN_TOLERATIONS_ANNOTATION,
             doc_is_empty(withdrawn) ? NULL : doc_print(withdrawn), patch);
}

void ledger_append_hand_back(const struct ledger *ledger, const struct subject *subject,
                             json_object *patch)
{
    if (subject->writer != NULL) {
        field_managers_hand_back(subject->object,
                                 doc_equal(ledger->own, ledger->old_own) ? subject->old : NULL,
                                 TOLERATIONS_PATH, patch);
    }
}
