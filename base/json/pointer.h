/* JSON Pointers (RFC 6901) and JSON Patches (RFC 6902). The one place that escapes a key. */
#pragma once

#include "base/json/doc.h"

/* The parent pointer with one more key. */
char *pointer_join(const char *parent, const char *key);

/* For a pointer that is built on the way back up a tree, so that a sound one costs no allocation.
 */
void pointer_prepend_key(struct text *pointer, const char *key);
void pointer_prepend_index(struct text *pointer, size_t index);
bool pointer_is_valid(const char *pointer);

/* Whether it leads to where the outer one does, or further in. */
bool pointer_is_within(const char *pointer, const char *outer);

/* Lends the value, or NULL. */
json_object *pointer_get(const json_object *root, const char *pointer);

/* Reads the next key into `key` and moves past it. False at the end. */
bool pointer_next(const char **pointer, struct text *key);

/* The child of an object or array that a key of a pointer names. Beyond the RFC, "name=web" names
 * the first item of a list that has that member. */
json_object *pointer_step(const json_object *parent, const char *key);

/* Appends one operation to a patch. The value is left out of a "remove". */
void patch_append(json_object *patch, const char *op, const char *path, json_object *owned_value);

/* Applies add, replace, remove and test, the operations that Holdfast makes. A failure may leave
 * earlier operations applied. */
bool patch_apply(json_object *root, const json_object *patch, struct error *err);
