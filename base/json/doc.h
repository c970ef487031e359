/* Typed access to json-c trees. Every reader accepts NULL and a value of the wrong type, and
 * answers as for an absent field. A tree stays on one thread: even printing writes to it. */
#pragma once

#include <json-c/json.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* The deepest nesting that any reader accepts. */
#define DOC_DEPTH_LIMIT 200

#define AUTO_JSON AUTO(doc_cleanup)
void doc_cleanup(json_object **value);

/* Reading. The *_at forms follow a path of keys, and lend the result. */
#define DOC_PATH(...) ((const char *const[]){__VA_ARGS__, NULL})
#define doc_at(root, ...) doc_follow(root, DOC_PATH(__VA_ARGS__))
#define doc_object_at(root, ...) doc_object(doc_at(root, __VA_ARGS__))
#define doc_array_at(root, ...) doc_array(doc_at(root, __VA_ARGS__))
#define doc_string_at(root, ...) doc_string(doc_at(root, __VA_ARGS__))
#define doc_int_at(root, ...) doc_int(doc_at(root, __VA_ARGS__))
#define doc_true_at(root, ...) doc_true(doc_at(root, __VA_ARGS__))

json_object *doc_follow(const json_object *root, const char *const *path);
json_object *doc_object(const json_object *value);
json_object *doc_array(const json_object *value);
const char *doc_string(const json_object *value); /* NULL too if it holds a NUL */
int64_t doc_int(const json_object *value);        /* 0 unless an integer */
bool doc_true(const json_object *value);

/* The members of an object or the items of an array. */
size_t doc_count(const json_object *value);
json_object *doc_item(const json_object *array, size_t index);
bool doc_has_string(const json_object *array, const char *string);

/* Absent, null, {} or []. */
bool doc_is_empty(const json_object *value);

/* Deep equality in which all the empty values are alike. */
bool doc_equal(const json_object *a, const json_object *b);

/* "a map", "a list", "a string" and so on, for messages. */
const char *doc_type_name(const json_object *value);

struct doc_item {
    const json_object *array;
    size_t index;
    json_object *value;
};
struct doc_member {
    const struct lh_entry *next;
    const char *key;
    json_object *value;
};

/* DOC_EACH_ITEM (item, list) { item.index, item.value }, and likewise member.key, member.value. */
#define DOC_EACH_ITEM(name, list) \
    for (struct doc_item(name) = {.array = (list)}; doc_item_load(&(name)); (name).index++)
#define DOC_EACH_MEMBER(name, object) \
    for (struct doc_member(name) = doc_member_first(object); doc_member_load(&(name));)

bool doc_item_load(struct doc_item *item);
struct doc_member doc_member_first(const json_object *object);
bool doc_member_load(struct doc_member *member);

/* Building. */
json_object *doc_object_new(void);
json_object *doc_array_new(void);
json_object *doc_string_new(const char *string);    /* null for NULL */
json_object *doc_printable_new(const char *string); /* through text_append_printable */
json_object *doc_copy(const json_object *value);
json_object *doc_printable_copy(const json_object *value); /* with every string and key so */
json_object *doc_shallow_copy(const json_object *map);     /* a new map that shares its members */
json_object *doc_share(const json_object *value);          /* one more reference to the same tree */
void doc_set(json_object *object, const char *key, json_object *owned_value);
void doc_set_string(json_object *object, const char *key, const char *string); /* skips NULL */
void doc_set_int(json_object *object, const char *key, int64_t number);
void doc_set_bool(json_object *object, const char *key, bool truth);
void doc_append(json_object *array, json_object *owned_value);
void doc_append_all(json_object *array, const json_object *items); /* shares them */

/* The object or array under the key, which is made if it is not there. */
json_object *doc_ensure_object(json_object *object, const char *key);
json_object *doc_ensure_array(json_object *object, const char *key);

/* Text. doc_print is compact, and lends a string that lasts until the value is printed again. */
bool doc_parse(const char *text, size_t size, json_object **out, struct error *err);
const char *doc_print(const json_object *value);
