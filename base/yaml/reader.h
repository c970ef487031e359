/* Reads YAML and JSON into json-c trees as kubectl would: YAML 1.1 scalars, anchors and merge keys,
 * in UTF-8 or in UTF-16 with a byte order mark. */
#pragma once

#include "base/json/doc.h"
#include "base/yaml/events.h"

/* The most values that aliases may add to one part, */
#define YAML_ALIAS_VALUE_LIMIT 250000
/* and to all of an input, beyond one for each of its bytes. */
#define YAML_INPUT_ALIAS_VALUE_LIMIT 500000
#define YAML_FILE_LIMIT (16 * MIB)

/* A document, or an item of one. So that no tree is as large as a List, the items of a document
 * that is a list or has `items` come one by one. The document follows, with that list empty. */
struct yaml_part {
    json_object *value;
    size_t line;
    bool is_item;
    const struct yaml_fault *repeat; /* a repeated key that has cost it a value, if any */
};

/* Gets each item, and each document that is not empty. */
typedef void yaml_visit(void *context, const struct yaml_part *part);

/* What the streams of one input share. Start from {0}. */
struct yaml_input {
    size_t bytes;
    size_t alias_values;
};

/* A stream of YAML documents or of JSON values. The text is changed, but keeps its lines. A NULL
 * `visit` only has it checked. */
bool yaml_parse_stream(struct text *text, struct yaml_input *input, yaml_visit *visit,
                       void *context, struct yaml_fault *fault);

/* One document, or NULL where there is none. A repeated key is an error, and errors start with
 * "line N: ". */
bool yaml_parse(const char *text, size_t size, json_object **out, struct error *err);

/* yaml_parse on a file. Errors name it. */
bool yaml_read_file(const char *path, json_object **out, struct error *err);
