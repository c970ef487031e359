/* Makes a tree of only the fields that a caller reads, since json-c spends far more time and memory
 * on a tree than this does on a scan. All of the text is checked against RFC 8259, kept or not. */
#pragma once

#include "base/json/doc.h"

/* What to keep of an object: a list of members that ends in {0}. A member without a shape of its
 * own is kept whole. The shape of an array applies to each item. A key that ends in * matches by
 * prefix, the first match counts, and skim_drop as a member's shape leaves it out. */
struct shape {
    const char *key;
    const struct shape *members;
};

#define SHAPE(...) ((const struct shape[]){__VA_ARGS__, {0}})

extern const struct shape skim_drop[];

/* A NULL shape keeps everything, and with a NULL `out` the text is only checked. `tree_bytes` gets
 * an upper estimate of the memory that the tree takes. If that is above `most_bytes`, `out` gets
 * NULL. */
bool skim(const char *text, size_t size, const struct shape *shape, size_t most_bytes,
          json_object **out, size_t *tree_bytes, struct error *err);
bool skim_parse(const char *text, size_t size, const struct shape *shape, json_object **out,
                struct error *err);

/* skim_parse on the value that starts at *at, which it moves past. Any text may follow. */
bool skim_parse_next(const char **at, const char *end, const struct shape *shape, json_object **out,
                     struct error *err);

/* All of the text, in half the time of json-c's parser. NULL, or what is no JSON, gives null. */
json_object *skim_tree_new(const char *text);
