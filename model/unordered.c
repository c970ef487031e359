#include "model/unordered.h"

#include <stdlib.h>
#include <string.h>

static char *canonical_new(const json_object *value, bool is_item);

/* Of a member of one of the API's structs, such as a toleration or a subject. */
static bool is_default(const char *key, const char *string)
{
    return string != NULL &&
           (string[0] == '\0' || (text_equal(key, "operator") && text_equal(string, "Equal")) ||
            (text_equal(key, "apiGroup") && text_equal(string, "rbac.authorization.k8s.io")));
}

static char *collection_canonical_new(const json_object *value, bool is_item)
{
    AUTO_FREE char **parts = memory_resize(NULL, doc_count(value), sizeof *parts);
    struct text joined = {0};
    size_t count = 0;

    DOC_EACH_ITEM (item, value) {
        parts[count++] = canonical_new(item.value, true);
    }
    DOC_EACH_MEMBER (member, value) {
        if (!doc_is_empty(member.value) &&
            !(is_item && is_default(member.key, doc_string(member.value)))) {
            AUTO_FREE char *inner = canonical_new(member.value, false);

            parts[count++] = text_format("%zu:%s=%s", strlen(member.key), member.key, inner);
        }
    }
    text_sort((const char **)parts, count);
    text_append(&joined, doc_array(value) != NULL ? "[" : "{");
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || strcmp(parts[i], parts[i + 1]) != 0) {
            text_printf(&joined, "%s,", parts[i]);
        }
        free(parts[i]);
    }
    text_append(&joined, ")");
    return text_steal(&joined);
}

/* Text that is the same for two values exactly when they mean the same. */
static char *canonical_new(const json_object *value, bool is_item)
{
    const char *string = doc_string(value);

    if (string != NULL) {
        return text_format("%zu'%s", strlen(string), string);
    }
    if (doc_is_empty(value)) {
        return text_copy("{)");
    }
    return doc_count(value) > 0 ? collection_canonical_new(value, is_item)
                                : text_copy(doc_print(value));
}

static bool mean_the_same(const json_object *a, const json_object *b, bool are_items)
{
    if (doc_equal(a, b)) {
        return true;
    }
    AUTO_FREE char *left = canonical_new(a, are_items);
    AUTO_FREE char *right = canonical_new(b, are_items);
    return strcmp(left, right) == 0;
}

bool unordered_equal(const json_object *a, const json_object *b)
{
    return mean_the_same(a, b, false);
}

bool unordered_items_equal(const json_object *a, const json_object *b)
{
    return mean_the_same(a, b, true);
}

json_object *unordered_difference(const json_object *list, const json_object *other)
{
    AUTO_JSON json_object *seen = doc_object_new();
    json_object *difference = doc_array_new();

    DOC_EACH_ITEM (item, other) {
        AUTO_FREE char *key = canonical_new(item.value, true);

        doc_set(seen, key, NULL);
    }
    DOC_EACH_ITEM (item, list) {
        AUTO_FREE char *key = canonical_new(item.value, true);

        if (!json_object_object_get_ex(seen, key, NULL)) {
            doc_append(difference, doc_share(item.value));
            doc_set(seen, key, NULL);
        }
    }
    return difference;
}

bool unordered_subset(const json_object *list, const json_object *other)
{
    if (doc_is_empty(list) || doc_is_empty(other)) {
        return doc_count(doc_array(list)) == 0;
    }
    AUTO_JSON json_object *difference = unordered_difference(list, other);
    return doc_is_empty(difference);
}
