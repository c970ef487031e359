/* Reads YAML, and so most JSON, into json-c trees as kubectl would: YAML 1.1 scalars, anchors and
 * merge keys, in UTF-8 or in UTF-16 with a byte order mark. Errors start with "line N: ". */
#pragma once

#include "base/json/doc.h"

/* The most values that aliases may add to one document. */
#define YAML_ALIAS_VALUE_LIMIT 250000
#define YAML_FILE_LIMIT (16 * MIB)

/* Gets each document that is not empty, and the line that it starts on. False stops the reading. */
typedef bool yaml_visit(void *context, json_object *doc, size_t line, struct error *err);

/* A stream of documents. Of two equal keys the last wins, as in kubectl. */
bool yaml_parse_stream(const char *text, size_t size, yaml_visit *visit, void *context,
                       struct error *err);

/* One document, or NULL where there is none. A repeated key is an error. */
bool yaml_parse(const char *text, size_t size, json_object **out, struct error *err);

/* yaml_parse on a file. Errors name it. */
bool yaml_read_file(const char *path, json_object **out, struct error *err);
