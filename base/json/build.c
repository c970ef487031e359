#include "base/json/build.h"

#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

enum {
    USUAL_KEY_BYTES = 128,
    MOST_SAFE_DIGITS = 18, /* of an int64_t */
};

static json_object *value_new(const char **at);

/* Past space, commas and colons, which valid text has only where they belong. */
static const char *next_token(const char *at)
{
    while (*at == ',' || *at == ':' || (*at != '\0' && *at <= ' ')) {
        at++;
    }
    return at;
}

/* Escapes and numbers have corner cases, which are json-c's to decide. */
static json_object *parsed_new(const char *from, const char *to)
{
    json_object *value = NULL;
    struct error ignored;

    doc_parse(from, (size_t)(to - from), &value, &ignored);
    return value;
}

/* From its opening quote to its closing one. */
static const char *string_end(const char *at, bool *escaped)
{
    for (at += 1 + strcspn(at + 1, "\"\\"); *at == '\\'; at += 2 + strcspn(at + 2, "\"\\")) {
        *escaped = true;
    }
    return at;
}

static json_object *string_new(const char **at)
{
    const char *start = *at;
    bool escaped = false;
    const char *end = string_end(start, &escaped);

    *at = end + 1;
    return escaped ? parsed_new(start, end + 1)
                   : memory_check(json_object_new_string_len(start + 1, (int)(end - start - 1)));
}

static void add_member(json_object *object, const char **at)
{
    bool escaped = false;
    const char *end = string_end(*at, &escaped);
    size_t size = (size_t)(end - *at - 1);
    char key[USUAL_KEY_BYTES];

    if (escaped || size >= sizeof key) {
        AUTO_JSON json_object *unusual = string_new(at);

        doc_set(object, text_or(json_object_get_string(unusual), ""), value_new(at));
        return;
    }
    memcpy(key, *at + 1, size);
    key[size] = '\0';
    *at = end + 1;
    doc_set(object, key, value_new(at));
}

static json_object *collection_new(const char **at)
{
    bool is_object = **at == '{';
    json_object *collection = is_object ? doc_object_new() : doc_array_new();

    for (*at = next_token(*at + 1); **at != '}' && **at != ']'; *at = next_token(*at)) {
        if (is_object) {
            add_member(collection, at);
        } else {
            doc_append(collection, value_new(at));
        }
    }
    (*at)++;
    return collection;
}

static json_object *value_new(const char **at)
{
    const char *start = *at = next_token(*at);

    if (*start == '"') {
        return string_new(at);
    }
    if (*start == '{' || *start == '[') {
        return collection_new(at);
    }
    *at += strcspn(start, ",]}" SPACE);
    if (*start == 't' || *start == 'f') {
        return memory_check(json_object_new_boolean(*start == 't'));
    }
    if (*at - start <= MOST_SAFE_DIGITS && start + strspn(start, "0123456789") == *at) {
        return memory_check(json_object_new_int64(strtoll(start, NULL, 10)));
    }
    return *start == 'n' ? NULL : parsed_new(start, *at);
}

json_object *build_tree(const char *valid_text)
{
    return text_is_empty(valid_text) ? NULL : value_new(&valid_text);
}
