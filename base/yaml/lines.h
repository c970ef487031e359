/* Where in its file each value of a tree stood. The YAML reader notes it; messages look it up. */
#pragma once

#include "base/json/doc.h"

/* Gives an empty map or list its own line, and returns it. */
json_object *yaml_lines_attach(json_object *container, size_t line);

/* Call after each insertion into such a one. A replaced member keeps its first line. */
void yaml_lines_note_child(json_object *container, size_t line);

/* The line of the value that a JSON pointer names, or else of its nearest ancestor. 0 for a tree
 * that the YAML reader did not make. */
size_t yaml_line_at(const json_object *root, const char *pointer);

/* Appends the lines of a tree that starts on `line`, in about a byte for each value. */
void yaml_lines_pack(const json_object *root, size_t line, struct text *out);

/* Gives them to an equal tree that has none, and returns the first. */
size_t yaml_lines_unpack(json_object *root, const char *packed);
