#include "policy/field_managers.h"

#include <string.h>

#include "base/json/pointer.h"
#include "policy/rollout_mark.h"

json_object *field_managers_disown_new(const struct kind *kind, const json_object *object,
                                       const char *manager)
{
    json_object *patch = doc_array_new();

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (!text_equal(doc_string_at(entry.value, "manager"), manager)) {
            continue;
        }
        AUTO_FREE char *name_path = text_format("/metadata/managedFields/%zu/manager", entry.index);
        AUTO_FREE char *path = text_format("/metadata/managedFields/%zu/fieldsV1", entry.index);
        AUTO_JSON json_object *fields = doc_object_new();
        json_object *inner = fields;
        bool is_in_spec = kind->template != NULL && object_held_by(entry.value, "/spec") != NULL;

        for (size_t i = 0; is_in_spec && kind->template[i] != NULL; i++) {
            AUTO_FREE char *key = text_format("f:%s", kind->template[i]);

            inner = doc_ensure_object(inner, key);
        }
        doc_ensure_object(
            doc_ensure_object(doc_ensure_object(inner, "f:metadata"), "f:annotations"),
            "f:" ROLLOUT_MARK);
        if (!doc_equal(fields, doc_at(entry.value, "fieldsV1"))) {
            patch_append(patch, "test", name_path, doc_string_new(manager));
            patch_append(patch, "replace", path, STEAL(fields));
        }
    }
    return patch;
}

static bool applies(const json_object *entry)
{
    return text_equal(doc_string_at(entry, "operation"), "Apply");
}

/* An empty map would claim its own field, so those that lead only to this one go with it. */
static void release(const json_object *entry, size_t index, const char *held, json_object *patch)
{
    AUTO_FREE char *removed = text_copy(held);
    char *slash = strrchr(removed, '/');

    for (*slash = '\0';
         !text_equal(removed, "/fieldsV1") && doc_count(pointer_get(entry, removed)) == 1;
         *slash = '\0') {
        slash = strrchr(removed, '/');
    }
    *slash = '/';
    AUTO_FREE char *path = text_format("/metadata/managedFields/%zu%s", index, removed);
    patch_append(patch, "remove", path, NULL);
}

bool field_managers_hold(const json_object *object, const char *field_pointer, const char *manager,
                         const char *operation)
{
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if ((manager == NULL || text_equal(doc_string_at(entry.value, "manager"), manager)) &&
            (operation == NULL || text_equal(doc_string_at(entry.value, "operation"), operation)) &&
            object_held_by(entry.value, field_pointer) != NULL) {
            return true;
        }
    }
    return false;
}

static void hand_back(const json_object *object, const json_object *old, const char *field_pointer,
                      json_object *patch)
{
    const json_object *entries = doc_at(object, "metadata", "managedFields");
    AUTO_FREE char *held = object_held_pointer_new(field_pointer);

    DOC_EACH_ITEM (entry, entries) {
        if (!applies(entry.value)) {
            if (pointer_get(entry.value, held) != NULL) {
                release(entry.value, entry.index, held, patch);
            }
            continue;
        }
        if (!field_managers_hold(old, field_pointer, doc_string_at(entry.value, "manager"),
                                 "Apply")) {
            continue;
        }
        /* The maps that lead to it may have gone with it. */
        for (size_t size = 1; held[size - 1] != '\0'; size++) {
            AUTO_FREE char *step = text_format("%.*s", (int)size, held);

            if ((held[size] == '/' || held[size] == '\0') &&
                pointer_get(entry.value, step) == NULL) {
                AUTO_FREE char *path =
                    text_format("/metadata/managedFields/%zu%s", entry.index, step);

                patch_append(patch, "add", path, doc_object_new());
            }
        }
    }
}

void field_managers_hand_back(const json_object *object, const json_object *old,
                              const struct handed_field *fields, size_t count, json_object *patch)
{
    AUTO_JSON json_object *edited = NULL;
    struct error ignored;

    for (size_t i = 0; i < count; i++) {
        if (!field_managers_hold(object, fields[i].pointer.text, NULL, "Update")) {
            continue;
        }
        if (edited == NULL) {
            edited = doc_object_new();
            doc_set(doc_ensure_object(edited, "metadata"), "managedFields",
                    doc_copy(doc_at(object, "metadata", "managedFields")));
        }
        AUTO_JSON json_object *steps = doc_array_new();
        hand_back(edited, fields[i].is_unchanged ? old : NULL, fields[i].pointer.text, steps);
        patch_apply(edited, steps, &ignored);
        doc_append_all(patch, steps);
    }
}

void field_managers_keep_times(const json_object *object, const json_object *old,
                               json_object *patch)
{
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        DOC_EACH_ITEM (before, doc_at(old, "metadata", "managedFields")) {
            const json_object *time = doc_at(before.value, "time");
            bool is_same = time != NULL && !doc_equal(time, doc_at(entry.value, "time"));

            for (const char *const *key = DOC_PATH("manager", "operation", "subresource");
                 *key != NULL; key++) {
                is_same =
                    is_same && doc_equal(doc_at(entry.value, *key), doc_at(before.value, *key));
            }
            if (is_same) {
                AUTO_FREE char *path = text_format("/metadata/managedFields/%zu/time", entry.index);

                patch_append(patch, "add", path, doc_share(time));
            }
        }
    }
}
