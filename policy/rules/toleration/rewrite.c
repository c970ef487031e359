#include "policy/rules/toleration/rewrite.h"

#include <string.h>

#include "base/json/pointer.h"
#include "policy/field_managers.h"
#include "policy/rules/toleration/rolling.h"

/* All of an object's annotations together may have 256 KiB. */
enum {
    MOST_WITHDRAWN_BYTES = 32 * 1024
};

static void append_list(const char *path, const json_object *present,
                        const json_object *tolerations, json_object *patch)
{
    size_t count = doc_count(present);
    size_t same = 0;

    while (same < count && doc_equal(doc_item(present, same), doc_item(tolerations, same))) {
        same++;
    }
    if (same == count && (count > 0 || doc_is_empty(tolerations))) {
        for (size_t i = count; i < doc_count(tolerations); i++) {
            AUTO_FREE char *end = pointer_join(path, "-");

            patch_append(patch, "add", end, doc_share(doc_item(tolerations, i)));
        }
    } else if (doc_is_empty(tolerations)) {
        patch_append(patch, "remove", path, NULL);
    } else {
        patch_append(patch, "add", path, doc_share(tolerations));
    }
}

static void append_affinity(const char *path, const json_object *present,
                            const json_object *affinity, json_object *patch)
{
    if (!json_object_equal((json_object *)present, (json_object *)affinity)) {
        patch_append(patch, affinity != NULL ? "add" : "remove", path, doc_share(affinity));
    }
}

/* The lists of additions that only old revisions will have, the newest first. */
static json_object *withdrawn_new(const struct subject *subject, const struct ledger *ledger,
                                  const json_object *tolerations, const json_object *noted)
{
    AUTO_JSON json_object *last =
        note_read_new(subject->old != NULL ? subject->old : subject->object);
    if (last == NULL && ledger->withdrawn == NULL) {
        return NULL;
    }
    AUTO_JSON json_object *all = doc_array_new();
    json_object *kept = doc_array_new();
    size_t bytes = 0;

    doc_append(all, doc_share(last));
    doc_append_all(all, ledger->withdrawn);
    DOC_EACH_ITEM (former, all) {
        /* One that would seem to be back has become the DaemonSet's own. */
        if (doc_is_empty(former.value) || doc_equal(former.value, noted) ||
            (former.index > 0 && doc_equal(former.value, last)) ||
            note_is_back(tolerations, noted, former.value)) {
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

/* The chart's admission policy finds each toleration in this text, so the order of keys is fixed.
 */
static json_object *note_new(const json_object *noted)
{
    json_object *note = doc_array_new();

    DOC_EACH_ITEM (item, noted) {
        json_object *toleration = doc_object_new();

        for (const char *const *key = DOC_PATH("key", "operator", "value", "effect"); *key != NULL;
             key++) {
            doc_set_string(toleration, *key, text_or(doc_string_at(item.value, *key), NULL));
        }
        doc_append(note, toleration);
    }
    return note;
}

static void append_note(const struct subject *subject, const struct ledger *ledger,
                        const json_object *pod, const json_object *noted, json_object *patch)
{
    AUTO_JSON json_object *note = note_new(noted);
    AUTO_JSON json_object *withdrawn =
        withdrawn_new(subject, ledger, doc_at(pod, "tolerations"), note);
    /* An empty note shows that a write which drops another annotation does so on purpose. */
    bool has_note = !doc_is_empty(note) || !doc_is_empty(withdrawn) ||
                    fence_in(doc_at(pod, "affinity")) != 0 ||
                    object_annotation(subject->object, UNDO_ANNOTATION) != NULL ||
                    object_annotation(subject->old, UNDO_ANNOTATION) != NULL;

    annotate(subject->object, ADDED_TOLERATIONS_ANNOTATION, has_note ? doc_print(note) : NULL,
             patch);
    annotate(subject->object, WITHDRAWN_TOLERATIONS_ANNOTATION,
             doc_is_empty(withdrawn) ? NULL : doc_print(withdrawn), patch);
}

static void append_trace(const struct subject *subject, const struct ledger *ledger,
                         const json_object *pod, json_object *patch)
{
    AUTO_JSON json_object *put_in =
        tolerations_without(doc_at(pod, "tolerations"), ledger->written);
    AUTO_JSON json_object *conditions = doc_array_new();
    json_object *trace = doc_object_new();

    doc_set_string(trace, "type", TRACE_TYPE);
    doc_set_string(trace, "status", "True");
    doc_set_string(trace, "reason", TRACE_BY_WEBHOOK);
    doc_set_string(trace, "message", put_in != NULL ? doc_print(put_in) : "[]");
    doc_append(conditions, trace);
    if (doc_equal(trace, ledger->trace)) {
        return;
    }
    if (doc_at(subject->object, "status") == NULL) {
        patch_append(patch, "add", "/status", doc_object_new());
    }
    patch_append(patch, "add", TRACE_FIELDS, STEAL(conditions));
}

/* Leaves no conflict over a field that is not as its writer gave it. */
static void append_hand_back(const struct subject *subject, const struct ledger *ledger,
                             const json_object *pod, json_object *patch)
{
    const char *const fields[][2] = {{"tolerations", TOLERATIONS_PATH},
                                     {"affinity", REQUIRED_AFFINITY_PATH}};
    const json_object *written = subject_pod(subject);
    struct handed_field handed[ARRAY_LEN(fields)];
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        const json_object *own = doc_at(ledger->own, fields[i][0]);

        if (!doc_equal(own, doc_at(pod, fields[i][0])) ||
            !doc_equal(own, doc_at(written, fields[i][0]))) {
            bool is_unchanged = doc_equal(own, doc_at(ledger->own_before, fields[i][0]));

            handed[count++] =
                (struct handed_field){kind_path(subject->kind, fields[i][1]), is_unchanged};
        }
    }
    field_managers_hand_back(subject->object, subject->old, handed, count, patch);
}

/* What a fix writes into a manifest becomes its own. */
static bool is_manifest(const struct subject *subject)
{
    return subject->writer == NULL && doc_at(subject->object, "metadata", "uid") == NULL &&
           !subject_has_owners(subject) && !ledger_has_entries(subject);
}

json_object *rewrite_patch_new(const struct subject *subject, const struct ledger *ledger,
                               struct additions additions, const json_object *noted)
{
    const json_object *present = subject_pod(subject);
    AUTO_JSON json_object *pod = ledger_pod_new(ledger, additions);
    json_object *patch = doc_array_new();

    append_list(kind_path(subject->kind, TOLERATIONS_PATH).text, doc_at(present, "tolerations"),
                doc_at(pod, "tolerations"), patch);
    if (is_manifest(subject)) {
        AUTO_JSON json_object *affinity =
            fence_added_new(doc_at(present, "affinity"), additions.fence, false);

        append_affinity(kind_path(subject->kind, AFFINITY_PATH).text, doc_at(present, "affinity"),
                        affinity, patch);
        return patch;
    }
    if (!ledger->lists_fence && (additions.fence != 0 || ledger_has_entries(subject))) {
        append_affinity(kind_path(subject->kind, AFFINITY_PATH).text, doc_at(present, "affinity"),
                        doc_at(pod, "affinity"), patch);
    }
    append_note(subject, ledger, pod, noted, patch);
    if (subject->writer == NULL) {
        return patch;
    }
    if (subject->old != NULL && !ledger->restates &&
        (!doc_is_empty(patch) || ledger->trace != NULL)) {
        append_trace(subject, ledger, pod, patch);
        /* The trace keeps the API server from seeing that the write changes nothing. */
        if (!rolling_is_announced(subject) && rolling_is_ruled_out(subject, ledger)) {
            field_managers_keep_times(subject->object, subject->old, patch);
        }
    }
    append_hand_back(subject, ledger, pod, patch);
    return patch;
}
