/* Checks the types of the fields that a caller is about to read. Null passes for any type. */
#pragma once

#include "base/json/doc.h"

/* A list of fields that ends in {0}. The key "*" stands for every member or item. */
struct schema {
    const char *key;
    json_type type;
    const struct schema *inner;
};

#define SCHEMA(...) ((const struct schema[]){__VA_ARGS__, {0}})

/* A list or map of strings. */
extern const struct schema schema_strings[];

/* The error starts with the field's JSON pointer, which also goes to `pointer` unless NULL. */
bool schema_check(const json_object *root, const struct schema *schema, struct text *pointer,
                  struct error *err);
