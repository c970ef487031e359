#include "policy/field_managers.h"

#include <string.h>

#include "base/json/pointer.h"
#include "policy/rollout_mark.h"

json_object *field_managers_disown_new(const json_object *object, const char *manager)
{
    static const char *const ours[] = {"f:spec", "f:template", "f:metadata", "f:annotations",
                                       ("f:" ROLLOUT_MARK)};
    json_object *patch = doc_array_new();

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (!text_equal(doc_string_at(entry.value, "manager"), manager)) {
            continue;
        }
        AUTO_FREE char *name_path = text_format("/metadata/managedFields/%zu/manager", entry.index);
        AUTO_FREE char *path = text_format("/metadata/managedFields/%zu/fieldsV1", entry.index);
        json_object *fields = doc_object_new();
        json_object *inner = fields;

        for (size_t i = doc_at(entry.value, "fieldsV1", "f:spec") != NULL ? 0 : 2;
             i < ARRAY_LEN(ours); i++) {
            inner = doc_ensure_object(inner, ours[i]);
        }
        patch_append(patch, "test", name_path, doc_string_new(manager));
        patch_append(patch, "replace", path, fields);
    }
    return patch;
}

/* From /spec/template to /fieldsV1/f:spec/f:template. */
static char *held_pointer_new(const char *field_pointer)
{
    struct text pointer = {0};

    text_append(&pointer, "/fieldsV1");
    for (const char *at = field_pointer; *at != '\0'; at++) {
        text_append_bytes(&pointer, at, 1);
        text_append(&pointer, *at == '/' ? "f:" : "");
    }
    return text_steal(&pointer);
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

static bool had_applied(const json_object *old, const json_object *entry, const char *held)
{
    DOC_EACH_ITEM (before, doc_at(old, "metadata", "managedFields")) {
        if (applies(before.value) && pointer_get(before.value, held) != NULL &&
            doc_equal(doc_at(before.value, "manager"), doc_at(entry, "manager"))) {
            return true;
        }
    }
    return false;
}

void field_managers_hand_back(const json_object *object, const json_object *old,
                              const char *field_pointer, json_object *patch)
{
    const json_object *entries = doc_at(object, "metadata", "managedFields");

    if (entries == NULL) {
        return;
    }
    AUTO_FREE char *held = held_pointer_new(field_pointer);
    AUTO_FREE char *parent = text_format("%.*s", (int)(strrchr(held, '/') - held), held);
    bool taken = false;

    DOC_EACH_ITEM (entry, entries) {
        if (!applies(entry.value) && pointer_get(entry.value, held) != NULL) {
            release(entry.value, entry.index, held, patch);
            taken = true;
        }
    }
    DOC_EACH_ITEM (entry, entries) {
        if (taken && applies(entry.value) && pointer_get(entry.value, held) == NULL &&
            doc_object(pointer_get(entry.value, parent)) != NULL &&
            had_applied(old, entry.value, held)) {
            AUTO_FREE char *path = text_format("/metadata/managedFields/%zu%s", entry.index, held);

            patch_append(patch, "add", path, doc_object_new());
        }
    }
}

const char *field_managers_manifest_tool(const json_object *object, const char *field_pointer)
{
    AUTO_FREE char *held = held_pointer_new(field_pointer);

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        const char *manager = doc_string_at(entry.value, "manager");

        if (pointer_get(entry.value, held) != NULL &&
            (applies(entry.value) || text_equal(manager, "kubectl-client-side-apply") ||
             text_equal(manager, "helm"))) {
            return manager;
        }
    }
    return NULL;
}
