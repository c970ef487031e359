#include "base/json/pointer.h"

#include <stdlib.h>
#include <string.h>

char *pointer_join(const char *parent, const char *key)
{
    struct text pointer = {0};

    text_append(&pointer, parent);
    text_append(&pointer, "/");
    while (*key != '\0') {
        size_t plain = strcspn(key, "~/");

        text_append_bytes(&pointer, key, plain);
        key += plain;
        if (*key != '\0') {
            text_append(&pointer, *key++ == '~' ? "~0" : "~1");
        }
    }
    return text_steal(&pointer);
}

void pointer_prepend_key(struct text *pointer, const char *key)
{
    AUTO_FREE char *inner = text_steal(pointer);
    AUTO_FREE char *step = pointer_join("", key);

    text_printf(pointer, "%s%s", step, inner);
}

void pointer_prepend_index(struct text *pointer, size_t index)
{
    AUTO_FREE char *key = text_format("%zu", index);

    pointer_prepend_key(pointer, key);
}

bool pointer_is_valid(const char *pointer)
{
    for (const char *at = strchr(pointer, '~'); at != NULL; at = strchr(at + 1, '~')) {
        if (at[1] != '0' && at[1] != '1') {
            return false;
        }
    }
    return pointer[0] == '/';
}

bool pointer_next(const char **pointer, struct text *key)
{
    const char *at = *pointer;

    if (*at != '/') {
        return false;
    }
    text_reserve(key, 0);
    text_truncate(key, 0);
    for (at++; *at != '\0' && *at != '/';) {
        if (at[0] == '~' && at[1] != '\0') {
            text_append(key, at[1] == '0' ? "~" : "/");
            at += 2;
        } else {
            size_t plain = 1 + strcspn(at + 1, "~/");

            text_append_bytes(key, at, plain);
            at += plain;
        }
    }
    *pointer = at;
    return true;
}

static size_t array_index(const char *key)
{
    bool digits = key[0] != '\0' && key[strspn(key, "0123456789")] == '\0';

    return digits ? strtoul(key, NULL, 10) : SIZE_MAX;
}

static json_object *item_named(const json_object *array, const char *selector)
{
    size_t key_size = strcspn(selector, "=");
    AUTO_FREE char *key = text_format("%.*s", (int)key_size, selector);

    DOC_EACH_ITEM (item, array) {
        if (text_equal(doc_string_at(item.value, key), selector + key_size + 1)) {
            return item.value;
        }
    }
    return NULL;
}

json_object *pointer_step(const json_object *parent, const char *key)
{
    if (doc_array(parent) == NULL) {
        return doc_at(parent, key);
    }
    return strchr(key, '=') != NULL ? item_named(parent, key) : doc_item(parent, array_index(key));
}

/* Not json_pointer_get, so that reading, patching and finding a line share one walk. */
json_object *pointer_get(const json_object *root, const char *pointer)
{
    AUTO_TEXT struct text key = {0};
    json_object *value = (json_object *)root;

    while (value != NULL && pointer_next(&pointer, &key)) {
        value = pointer_step(value, key.data);
    }
    return value;
}

void patch_append(json_object *patch, const char *op, const char *path, json_object *owned_value)
{
    json_object *operation = doc_object_new();

    doc_set_string(operation, "op", op);
    doc_set_string(operation, "path", path);
    if (owned_value != NULL) {
        doc_set(operation, "value", owned_value);
    }
    doc_append(patch, operation);
}

static bool apply_to_array(json_object *array, const char *op, const char *key,
                           const json_object *value)
{
    size_t count = doc_count(array);
    size_t index = text_equal(key, "-") ? count : array_index(key);
    bool adding = text_equal(op, "add");

    if (index > count || (index == count && !adding)) {
        return false;
    }
    if (text_equal(op, "remove")) {
        return json_object_array_del_idx(array, index, 1) == 0;
    }
    for (size_t i = count; adding && i > index; i--) {
        json_object_array_put_idx(array, i, doc_share(doc_item(array, i - 1)));
    }
    return json_object_array_put_idx(array, index, doc_copy(value)) == 0;
}

static bool apply_operation(json_object *root, const char *op, const char *path,
                            const json_object *value)
{
    AUTO_TEXT struct text key = {0};
    json_object *parent = root;

    while (pointer_next(&path, &key) && *path != '\0') {
        parent = pointer_step(parent, key.data);
    }
    if (key.data != NULL && doc_array(parent) != NULL) {
        return apply_to_array(parent, op, key.data, value);
    }
    if (key.data == NULL || doc_object(parent) == NULL ||
        (!text_equal(op, "add") && !json_object_object_get_ex(parent, key.data, NULL))) {
        return false;
    }
    if (text_equal(op, "remove")) {
        json_object_object_del(parent, key.data);
    } else {
        doc_set(parent, key.data, doc_copy(value));
    }
    return true;
}

bool patch_apply(json_object *root, const json_object *patch, struct error *err)
{
    DOC_EACH_ITEM (operation, patch) {
        const char *op = text_or(doc_string_at(operation.value, "op"), "");
        const char *path = text_or(doc_string_at(operation.value, "path"), "");
        bool known = text_equal(op, "add") || text_equal(op, "replace") || text_equal(op, "remove");
        const json_object *value = doc_at(operation.value, "value");

        if (text_equal(op, "test") ? !doc_equal(pointer_get(root, path), value)
                                   : !known || !apply_operation(root, op, path, value)) {
            return error_set(err, "cannot %s %s", op, path);
        }
    }
    return true;
}

bool pointer_is_within(const char *pointer, const char *outer)
{
    return text_starts_with(pointer, outer) &&
           (pointer[strlen(outer)] == '\0' || pointer[strlen(outer)] == '/');
}
