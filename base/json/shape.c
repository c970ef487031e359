#include "base/json/shape.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"

/* The paths' first keys, each to whether it is kept. An empty path keeps every member. */
static json_object *first_keys_new(const json_object *paths)
{
    json_object *keys = doc_object_new();
    AUTO_TEXT struct text key = {0};

    DOC_EACH_ITEM (item, paths) {
        const char *path = text_or(doc_string(item.value), "/*");

        pointer_next(&path, &key);
        bool kept = key.data[0] != '!';
        const char *name = key.data + !kept;
        doc_set_bool(keys, name, kept || doc_true_at(keys, name));
    }
    return keys;
}

/* What is left of each path that leads through the key. */
static json_object *tails_new(const json_object *paths, const char *through)
{
    json_object *tails = doc_array_new();
    AUTO_TEXT struct text key = {0};

    DOC_EACH_ITEM (item, paths) {
        const char *path = text_or(doc_string(item.value), "/*");

        if (pointer_next(&path, &key) && text_matches(key.data, through)) {
            doc_append(tails, doc_string_new(path));
        }
    }
    return tails;
}

static bool keeps_everything(const json_object *paths)
{
    bool whole = false;

    DOC_EACH_ITEM (item, paths) {
        if (strstr(doc_string(item.value), "/!") != NULL) {
            return false;
        }
        whole |= text_is_empty(doc_string(item.value));
    }
    return whole;
}

/* The first match counts, so plain keys go first, and then the longer prefixes. */
static size_t precision(const struct shape *member)
{
    return text_ends_with(member->key, "*") ? strlen(member->key) : SIZE_MAX;
}

static int compare_precision(const void *a, const void *b)
{
    return (precision(a) < precision(b)) - (precision(a) > precision(b));
}

struct shape *shape_new(const json_object *paths)
{
    if (keeps_everything(paths)) {
        return NULL;
    }
    AUTO_JSON json_object *keys = first_keys_new(paths);
    struct shape *shape = memory_new((doc_count(keys) + 1) * sizeof *shape);
    size_t count = 0;

    DOC_EACH_MEMBER (member, keys) {
        AUTO_JSON json_object *tails = tails_new(paths, member.key);

        shape[count++] = (struct shape){text_copy(member.key),
                                        doc_true(member.value) ? shape_new(tails) : skim_drop};
    }
    qsort(shape, count, sizeof *shape, compare_precision);
    return shape;
}

void shape_free(const struct shape *shape)
{
    if (shape == NULL || shape == skim_drop) {
        return;
    }
    for (const struct shape *member = shape; member->key != NULL; member++) {
        free((char *)member->key);
        shape_free(member->members);
    }
    free((struct shape *)shape);
}
