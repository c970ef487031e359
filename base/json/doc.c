#include "base/json/doc.h"

#include <limits.h>
#include <string.h>

enum {
    FEW_MEMBERS = 8
};

void doc_cleanup(json_object **value)
{
    json_object_put(*value);
}

/* Most maps are so small that walking one is quicker than hashing the key. */
static json_object *member_of(const json_object *object, const char *key)
{
    struct lh_table *table = json_object_get_object(object);
    const struct lh_entry *entry = NULL;

    if (table != NULL && table->count > FEW_MEMBERS) {
        entry = lh_table_lookup_entry(table, key);
    } else if (table != NULL) {
        entry = table->head;
        while (entry != NULL &&
               (*(const char *)lh_entry_k(entry) != *key || strcmp(lh_entry_k(entry), key) != 0)) {
            entry = entry->next;
        }
    }
    return entry != NULL ? lh_entry_v(entry) : NULL;
}

json_object *doc_follow(const json_object *root, const char *const *path)
{
    json_object *value = (json_object *)root;

    for (; value != NULL && *path != NULL; path++) {
        value = member_of(value, *path);
    }
    return value;
}

json_object *doc_object(const json_object *value)
{
    return json_object_is_type(value, json_type_object) ? (json_object *)value : NULL;
}

json_object *doc_array(const json_object *value)
{
    return json_object_is_type(value, json_type_array) ? (json_object *)value : NULL;
}

const char *doc_string(const json_object *value)
{
    if (value == NULL || !json_object_is_type(value, json_type_string)) {
        return NULL;
    }
    const char *string = json_object_get_string((json_object *)value);
    return strlen(string) == (size_t)json_object_get_string_len(value) ? string : NULL;
}

int64_t doc_int(const json_object *value)
{
    return json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;
}

bool doc_true(const json_object *value)
{
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

size_t doc_count(const json_object *value)
{
    json_type type = value != NULL ? json_object_get_type(value) : json_type_null;

    return type == json_type_array    ? json_object_array_length(value)
           : type == json_type_object ? (size_t)json_object_object_length(value)
                                      : 0;
}

json_object *doc_item(const json_object *array, size_t index)
{
    return doc_array(array) != NULL ? json_object_array_get_idx(array, index) : NULL;
}

bool doc_has_string(const json_object *array, const char *string)
{
    DOC_EACH_ITEM (item, array) {
        if (text_equal(doc_string(item.value), string)) {
            return true;
        }
    }
    return false;
}

bool doc_is_empty(const json_object *value)
{
    return value == NULL ||
           ((doc_object(value) != NULL || doc_array(value) != NULL) && doc_count(value) == 0);
}

static bool members_equal(const json_object *a, const json_object *b)
{
    DOC_EACH_MEMBER (member, a) {
        if (!doc_equal(member.value, doc_at(b, member.key))) {
            return false;
        }
    }
    DOC_EACH_MEMBER (member, b) {
        if (doc_at(a, member.key) == NULL && !doc_equal(NULL, member.value)) {
            return false;
        }
    }
    return true;
}

bool doc_equal(const json_object *a, const json_object *b)
{
    if (doc_is_empty(a) || doc_is_empty(b)) {
        return doc_is_empty(a) && doc_is_empty(b);
    }
    if (doc_object(a) != NULL && doc_object(b) != NULL) {
        return members_equal(a, b);
    }
    if (doc_array(a) != NULL && doc_array(b) != NULL) {
        DOC_EACH_ITEM (item, a) {
            if (!doc_equal(item.value, doc_item(b, item.index))) {
                return false;
            }
        }
        return doc_count(a) == doc_count(b);
    }
    return json_object_equal((json_object *)a, (json_object *)b);
}

const char *doc_type_name(const json_object *value)
{
    static const char *const names[] = {
        [json_type_null] = "null",       [json_type_boolean] = "a boolean",
        [json_type_double] = "a number", [json_type_int] = "a number",
        [json_type_object] = "a map",    [json_type_array] = "a list",
        [json_type_string] = "a string",
    };

    return names[json_object_get_type(value)];
}

bool doc_item_load(struct doc_item *item)
{
    const struct array_list *list = item->array != NULL ? json_object_get_array(item->array) : NULL;
    bool within = list != NULL && item->index < list->length;

    item->value = within ? list->array[item->index] : NULL;
    return within;
}

struct doc_member doc_member_first(const json_object *object)
{
    const struct lh_table *table = json_object_get_object(object);

    return (struct doc_member){.next = table != NULL ? table->head : NULL};
}

bool doc_member_load(struct doc_member *member)
{
    if (member->next == NULL) {
        return false;
    }
    member->key = lh_entry_k(member->next);
    member->value = lh_entry_v(member->next);
    member->next = member->next->next;
    return true;
}

json_object *doc_object_new(void)
{
    return memory_check(json_object_new_object());
}

json_object *doc_array_new(void)
{
    return memory_check(json_object_new_array_ext(4));
}

json_object *doc_string_new(const char *string)
{
    return string != NULL ? memory_check(json_object_new_string(string)) : NULL;
}

json_object *doc_printable_new(const char *string)
{
    AUTO_TEXT struct text printable = {0};

    text_append_printable(&printable, string);
    return doc_string_new(text_string(&printable));
}

/* Not json_object_deep_copy alone: it refuses containers that carry the YAML reader's lines. */
json_object *doc_copy(const json_object *value)
{
    json_object *copy = NULL;

    if (doc_object(value) != NULL) {
        copy = doc_object_new();
        DOC_EACH_MEMBER (member, value) {
            doc_set(copy, member.key, doc_copy(member.value));
        }
    } else if (doc_array(value) != NULL) {
        copy = doc_array_new();
        DOC_EACH_ITEM (item, value) {
            doc_append(copy, doc_copy(item.value));
        }
    } else if (value != NULL) {
        json_object_deep_copy((json_object *)value, &copy, NULL);
        memory_check(copy);
    }
    return copy;
}

json_object *doc_printable_copy(const json_object *value)
{
    if (doc_count(value) == 0) {
        return doc_string(value) != NULL ? doc_printable_new(doc_string(value)) : doc_share(value);
    }
    json_object *copy = doc_object(value) != NULL ? doc_object_new() : doc_array_new();

    DOC_EACH_MEMBER (member, value) {
        AUTO_JSON json_object *key = doc_printable_new(member.key);

        doc_set(copy, doc_string(key), doc_printable_copy(member.value));
    }
    DOC_EACH_ITEM (item, value) {
        doc_append(copy, doc_printable_copy(item.value));
    }
    return copy;
}

json_object *doc_shallow_copy(const json_object *map)
{
    json_object *copy = doc_object_new();

    DOC_EACH_MEMBER (member, map) {
        doc_set(copy, member.key, doc_share(member.value));
    }
    return copy;
}

json_object *doc_share(const json_object *value)
{
    return json_object_get((json_object *)value);
}

void doc_set(json_object *object, const char *key, json_object *owned_value)
{
    memory_check(json_object_object_add(object, key, owned_value) == 0 ? object : NULL);
}

void doc_set_string(json_object *object, const char *key, const char *string)
{
    if (string != NULL) {
        doc_set(object, key, doc_string_new(string));
    }
}

void doc_set_int(json_object *object, const char *key, int64_t number)
{
    doc_set(object, key, memory_check(json_object_new_int64(number)));
}

void doc_set_bool(json_object *object, const char *key, bool truth)
{
    doc_set(object, key, memory_check(json_object_new_boolean(truth)));
}

void doc_append(json_object *array, json_object *owned_value)
{
    memory_check(json_object_array_add(array, owned_value) == 0 ? array : NULL);
}

void doc_append_all(json_object *array, const json_object *items)
{
    DOC_EACH_ITEM (item, items) {
        doc_append(array, doc_share(item.value));
    }
}

json_object *doc_ensure_object(json_object *object, const char *key)
{
    if (doc_object_at(object, key) == NULL) {
        doc_set(object, key, doc_object_new());
    }
    return doc_at(object, key);
}

json_object *doc_ensure_array(json_object *object, const char *key)
{
    if (doc_array_at(object, key) == NULL) {
        doc_set(object, key, doc_array_new());
    }
    return doc_at(object, key);
}

bool doc_parse(const char *text, size_t size, json_object **out, struct error *err)
{
    if (size >= INT_MAX) {
        return error_set(err, "the JSON is larger than 2 GiB");
    }
    json_tokener *tokener = memory_check(json_tokener_new_ex(DOC_DEPTH_LIMIT + 1));

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    AUTO_JSON json_object *doc = json_tokener_parse_ex(tokener, size > 0 ? text : "", (int)size);
    size_t end = json_tokener_get_parse_end(tokener);
    if (json_tokener_get_error(tokener) == json_tokener_continue) {
        /* Only a NUL tells json-c that a bare number, or a truncated document, has ended. */
        doc = json_tokener_parse_ex(tokener, "", 1);
    }
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    json_tokener_free(tokener);
    if (problem != json_tokener_success || end < size) {
        return error_set(err, "invalid JSON at byte %zu: %s", end,
                         problem != json_tokener_success ? json_tokener_error_desc(problem)
                                                         : "text after the document");
    }
    *out = STEAL(doc);
    return true;
}

const char *doc_print(const json_object *value)
{
    const char *text = json_object_to_json_string_ext(
        (json_object *)value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

    return memory_check((void *)text);
}
