#include "base/yaml/reader.h"

#include <string.h>
#include <yaml.h>

#include "base/file.h"
#include "base/yaml/lines.h"
#include "base/yaml/scalar.h"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t size;
    json_object *anchors;
    size_t alias_values;
    int depth;
    bool refuse_repeated_keys;
};

static bool read_value(struct reader *reader, json_object **out, struct error *err);

static size_t event_line(const struct reader *reader)
{
    return reader->event.start_mark.line + 1;
}

static bool report_syntax_error(const struct reader *reader, struct error *err)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = text_or(parser->problem, "out of memory");
    size_t line = parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR) {
        /* Decoding runs ahead of the scanner, and reports only an offset. */
        line = 1;
        for (size_t i = 0; i < parser->problem_offset && i < reader->size; i++) {
            line += reader->text[i] == '\n';
        }
        return error_set(err, "line %zu: %s; save the file as UTF-8", line, problem);
    }
    if (text_equal(parser->context, "while scanning a simple key")) {
        /* Noticed only at the next line, which is innocent. */
        return error_set(err, "line %zu: %s", parser->context_mark.line + 1, problem);
    }
    if (parser->context != NULL) {
        return error_set(err, "line %zu: %s %s that starts on line %zu", line, problem,
                         parser->context, parser->context_mark.line + 1);
    }
    return error_set(err, "line %zu: %s", line, problem);
}

static bool next_event(struct reader *reader, struct error *err)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || report_syntax_error(reader, err);
}

static bool too_deep(const struct reader *reader, struct error *err)
{
    return error_set(err, "line %zu: nested deeper than the limit of %d", event_line(reader),
                     DOC_DEPTH_LIMIT);
}

/* Counts what copying an anchor's value would add, before any of it is copied. */
static bool charge_alias(struct reader *reader, const json_object *value, int depth,
                         struct error *err)
{
    if (depth > DOC_DEPTH_LIMIT) {
        return too_deep(reader, err);
    }
    reader->alias_values += 1 + (size_t)json_object_get_string_len(value) / 256;
    if (reader->alias_values > YAML_ALIAS_VALUE_LIMIT) {
        return error_set(err, "line %zu: aliases expand to more than the limit of %d values",
                         event_line(reader), YAML_ALIAS_VALUE_LIMIT);
    }
    DOC_EACH_MEMBER (member, value) {
        reader->alias_values += strlen(member.key) / 256;
        if (!charge_alias(reader, member.value, depth + 1, err)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, value) {
        if (!charge_alias(reader, item.value, depth + 1, err)) {
            return false;
        }
    }
    return true;
}

static bool read_alias(struct reader *reader, json_object **out, struct error *err)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    json_object *value = NULL;

    if (!json_object_object_get_ex(reader->anchors, name, &value)) {
        return error_set(err, "line %zu: no anchor &%s comes before *%s; quote it if it is text",
                         event_line(reader), name, name);
    }
    if (!charge_alias(reader, value, reader->depth, err)) {
        return false;
    }
    *out = doc_copy(value);
    return true;
}

static json_object *scalar_new(const yaml_event_t *event)
{
    const char *value = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    bool plain = tag == NULL && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (plain || text_equal(tag, YAML_INT_TAG) || text_equal(tag, YAML_FLOAT_TAG) ||
        text_equal(tag, YAML_BOOL_TAG) || text_equal(tag, YAML_NULL_TAG)) {
        return yaml_scalar_new(value);
    }
    return memory_check(json_object_new_string_len(value, (int)event->data.scalar.length));
}

static bool read_list(struct reader *reader, json_object *list, struct error *err)
{
    while (next_event(reader, err)) {
        size_t line = event_line(reader);
        json_object *item = NULL;

        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        if (!read_value(reader, &item, err)) {
            return false;
        }
        doc_append(list, item);
        yaml_lines_note_child(list, line);
    }
    return false;
}

/* As in kubectl, merged keys replace those written above the <<, and the first source wins. */
static bool merge(json_object *map, const json_object *source, size_t line, struct error *err)
{
    bool several = doc_array(source) != NULL;

    for (size_t i = several ? doc_count(source) : 1; i > 0; i--) {
        const json_object *part = several ? doc_item(source, i - 1) : source;

        if (doc_object(part) == NULL) {
            return error_set(err, "line %zu: << takes a map or a list of maps", line);
        }
        DOC_EACH_MEMBER (member, part) {
            doc_set(map, member.key, doc_share(member.value));
            yaml_lines_note_child(map, line);
        }
    }
    return true;
}

static bool read_member(struct reader *reader, json_object *map, bool *merged, struct error *err)
{
    size_t line = event_line(reader);
    bool plain =
        reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
    AUTO_JSON json_object *key = NULL;
    AUTO_JSON json_object *value = NULL;

    if (!read_value(reader, &key, err)) {
        return false;
    }
    if (key == NULL || doc_object(key) != NULL || doc_array(key) != NULL) {
        return error_set(err, "line %zu: a key must be text, not %s", line, doc_type_name(key));
    }
    if (json_object_is_type(key, json_type_string) && doc_string(key) == NULL) {
        return error_set(err, "line %zu: a key must not hold a NUL", line);
    }
    if (!next_event(reader, err) || !read_value(reader, &value, err)) {
        return false;
    }
    const char *name = json_object_get_string(key);
    if (plain && text_equal(name, "<<")) {
        *merged = true;
        return merge(map, value, line, err);
    }
    if (reader->refuse_repeated_keys && !*merged && json_object_object_get_ex(map, name, NULL)) {
        return error_set(err, "line %zu: the key \"%s\" is repeated", line, name);
    }
    doc_set(map, name, STEAL(value));
    yaml_lines_note_child(map, line);
    return true;
}

static bool read_map(struct reader *reader, json_object *map, struct error *err)
{
    bool merged = false;

    while (next_event(reader, err)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return true;
        }
        if (!read_member(reader, map, &merged, err)) {
            return false;
        }
    }
    return false;
}

/* Reads the value that the current event starts. */
static bool read_value(struct reader *reader, json_object **out, struct error *err)
{
    const yaml_event_t *event = &reader->event;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    AUTO_JSON json_object *value = NULL;
    AUTO_FREE char *anchor = NULL;

    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, out, err);
    }
    if (event->type == YAML_SCALAR_EVENT) {
        if (text_equal((const char *)event->data.scalar.tag, "tag:yaml.org,2002:binary")) {
            return error_set(err, "line %zu: !!binary is not supported; write the value as text",
                             event_line(reader));
        }
        anchor = text_copy((const char *)event->data.scalar.anchor);
        value = scalar_new(event);
    } else {
        if (++reader->depth > DOC_DEPTH_LIMIT) {
            return too_deep(reader, err);
        }
        anchor = text_copy((const char *)(is_map ? event->data.mapping_start.anchor
                                                 : event->data.sequence_start.anchor));
        value = yaml_lines_attach(is_map ? doc_object_new() : doc_array_new(), event_line(reader));
        if (!(is_map ? read_map : read_list)(reader, value, err)) {
            return false;
        }
        reader->depth--;
    }
    if (anchor != NULL) {
        doc_set(reader->anchors, anchor, doc_share(value));
    }
    *out = STEAL(value);
    return true;
}

static bool read_document(struct reader *reader, yaml_visit *visit, void *context,
                          struct error *err)
{
    AUTO_JSON json_object *anchors = doc_object_new();
    AUTO_JSON json_object *doc = NULL;

    reader->anchors = anchors;
    reader->alias_values = 0;
    if (!next_event(reader, err)) {
        return false;
    }
    size_t line = event_line(reader);
    return read_value(reader, &doc, err) && (doc == NULL || visit(context, doc, line, err));
}

static bool read_stream(struct reader *reader, yaml_visit *visit, void *context, struct error *err)
{
    bool reading = true;

    memory_check(yaml_parser_initialize(&reader->parser) ? reader : NULL);
    yaml_parser_set_input_string(&reader->parser,
                                 (const unsigned char *)(reader->size > 0 ? reader->text : ""),
                                 reader->size);
    while (reading && reader->event.type != YAML_STREAM_END_EVENT) {
        reading = next_event(reader, err) && (reader->event.type != YAML_DOCUMENT_START_EVENT ||
                                              read_document(reader, visit, context, err));
    }
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    return reading;
}

bool yaml_parse_stream(const char *text, size_t size, yaml_visit *visit, void *context,
                       struct error *err)
{
    struct reader reader = {.text = text, .size = size};

    return read_stream(&reader, visit, context, err);
}

static bool keep_only_document(void *context, json_object *doc, size_t line, struct error *err)
{
    json_object **only = context;

    if (*only != NULL) {
        return error_set(err, "line %zu: a second document starts here, and one is expected", line);
    }
    *only = doc_share(doc);
    return true;
}

bool yaml_parse(const char *text, size_t size, json_object **out, struct error *err)
{
    struct reader reader = {.text = text, .size = size, .refuse_repeated_keys = true};
    AUTO_JSON json_object *doc = NULL;

    if (!read_stream(&reader, keep_only_document, &doc, err)) {
        return false;
    }
    *out = STEAL(doc);
    return true;
}

bool yaml_read_file(const char *path, json_object **out, struct error *err)
{
    AUTO_TEXT struct text contents = {0};

    return file_read(path, YAML_FILE_LIMIT, &contents, err) &&
           (yaml_parse(contents.data, contents.size, out, err) || error_wrap(err, "%s", path));
}
