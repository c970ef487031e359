#include "base/yaml/reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/yaml/lines.h"
#include "base/yaml/odd_space.h"
#include "base/yaml/scalar.h"

/* What is noted of the document or the item that is being read. */
struct part_notes {
    size_t alias_values;
    struct yaml_fault repeat;
};

struct reader {
    struct yaml_events events;
    struct yaml_input *input;
    yaml_visit *visit;
    void *context;
    struct yaml_fault *fault;
    bool is_stream;
    size_t parts;
    json_object *anchors;
    struct part_notes *notes;
    int depth;
    bool in_brackets;
    bool may_split; /* if the next value is a list, its items are parts */
};

struct map_reading {
    json_object *map;
    json_object *merged_keys; /* which a key of the map's own may replace */
    char *repeated_key;       /* the first */
    size_t repeated_line;
    bool may_split_items;
};

static bool read_value(struct reader *reader, enum odd_space_place place, json_object **out);

static size_t event_line(const struct reader *reader)
{
    return reader->events.current.start_mark.line + 1;
}

static bool next_event(struct reader *reader)
{
    return yaml_events_next(&reader->events, reader->fault);
}

static bool too_deep(const struct reader *reader)
{
    return yaml_fault_set(reader->fault, event_line(reader), "nested deeper than the limit of %d",
                          DOC_DEPTH_LIMIT);
}

static bool charge(struct reader *reader, size_t values)
{
    struct yaml_input *input = reader->input;

    if (reader->notes->alias_values + values > YAML_ALIAS_VALUE_LIMIT) {
        return yaml_fault_set(reader->fault, event_line(reader),
                              "aliases expand to more than the limit of %d values",
                              YAML_ALIAS_VALUE_LIMIT);
    }
    if (input->alias_values + values > YAML_INPUT_ALIAS_VALUE_LIMIT + input->bytes) {
        return yaml_fault_set(reader->fault, event_line(reader),
                              "the aliases of all the input expand to more than the limit of "
                              "%d values and one for each byte",
                              YAML_INPUT_ALIAS_VALUE_LIMIT);
    }
    reader->notes->alias_values += values;
    input->alias_values += values;
    return true;
}

/* Counts what copying an anchor's value would add, before any of it is copied. */
static bool charge_alias(struct reader *reader, const json_object *value, int depth)
{
    if (depth + (doc_object(value) != NULL || doc_array(value) != NULL) > DOC_DEPTH_LIMIT) {
        return too_deep(reader);
    }
    if (!charge(reader, 1 + (size_t)json_object_get_string_len(value) / 256)) {
        return false;
    }
    DOC_EACH_MEMBER (member, value) {
        if (!charge(reader, strlen(member.key) / 256) ||
            !charge_alias(reader, member.value, depth + 1)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, value) {
        if (!charge_alias(reader, item.value, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool read_alias(struct reader *reader, json_object **out)
{
    const char *name = (const char *)reader->events.current.data.alias.anchor;
    json_object *value = NULL;

    if (!json_object_object_get_ex(reader->anchors, name, &value)) {
        /* Its name may be a password that lacks its quotes. */
        return yaml_fault_set(
            reader->fault, event_line(reader),
            "a value starts with *, but no such anchor comes before it; quote it if it is text");
    }
    if (!charge_alias(reader, value, reader->depth)) {
        return false;
    }
    *out = doc_copy(value);
    return true;
}

static bool read_scalar(const struct reader *reader, enum odd_space_place place, json_object **out)
{
    const yaml_event_t *event = &reader->events.current;
    const char *value = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    bool plain = tag == NULL && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const char *odd_space = plain ? odd_space_in_scalar(value, place) : NULL;

    if (odd_space != NULL) {
        return yaml_fault_of_odd_space(reader->fault, event_line(reader), odd_space);
    }
    if (text_equal(tag, "tag:yaml.org,2002:binary")) {
        return yaml_fault_set(reader->fault, event_line(reader),
                              "!!binary is not supported; write the value as text");
    }
    bool is_typed = plain || text_equal(tag, YAML_INT_TAG) || text_equal(tag, YAML_FLOAT_TAG) ||
                    text_equal(tag, YAML_BOOL_TAG) || text_equal(tag, YAML_NULL_TAG);
    *out = is_typed
               ? yaml_scalar_new(value)
               : memory_check(json_object_new_string_len(value, (int)event->data.scalar.length));
    return true;
}

static enum odd_space_place item_place(const struct reader *reader)
{
    return reader->in_brackets ? PLACE_APART : PLACE_ITEM;
}

/* Reads the value that the current event starts, and hands it to the visitor. */
static bool read_part(struct reader *reader, bool is_item)
{
    struct part_notes *outer = reader->notes;
    struct part_notes notes = {0};
    AUTO_JSON json_object *value = NULL;
    size_t line = event_line(reader);

    reader->notes = &notes;
    reader->may_split = reader->is_stream && !is_item;
    bool has_read = read_value(reader, is_item ? item_place(reader) : PLACE_APART, &value);
    reader->notes = outer;
    if (!has_read || (value == NULL && !is_item) || reader->visit == NULL) {
        return has_read;
    }
    if (!reader->is_stream && reader->parts++ > 0) {
        return yaml_fault_set(reader->fault, line,
                              "a second document starts here, and one is expected");
    }
    reader->visit(reader->context, &(struct yaml_part){value, line, is_item, &notes.repeat});
    return true;
}

static bool read_item(struct reader *reader, json_object *list)
{
    size_t line = event_line(reader);
    json_object *item = NULL;

    if (!read_value(reader, item_place(reader), &item)) {
        return false;
    }
    doc_append(list, item);
    yaml_lines_note_child(list, line);
    return true;
}

static bool read_list(struct reader *reader, json_object *list, bool splits)
{
    while (next_event(reader)) {
        if (reader->events.current.type == YAML_SEQUENCE_END_EVENT) {
            return true;
        }
        if (!(splits ? read_part(reader, true) : read_item(reader, list))) {
            return false;
        }
    }
    return false;
}

/* As in kubectl, merged keys replace those written above the <<, and the first source wins. */
static bool merge(const struct reader *reader, struct map_reading *reading,
                  const json_object *source, size_t line)
{
    bool several = doc_array(source) != NULL;

    if (reading->merged_keys == NULL) {
        reading->merged_keys = doc_object_new();
    }
    for (size_t i = several ? doc_count(source) : 1; i > 0; i--) {
        const json_object *part = several ? doc_item(source, i - 1) : source;

        if (doc_object(part) == NULL) {
            return yaml_fault_set(reader->fault, line, "<< takes a map or a list of maps");
        }
        DOC_EACH_MEMBER (member, part) {
            if (!json_object_object_get_ex(reading->map, member.key, NULL)) {
                doc_set_bool(reading->merged_keys, member.key, true);
            }
            doc_set(reading->map, member.key, doc_share(member.value));
            yaml_lines_note_child(reading->map, line);
        }
    }
    return true;
}

/* Call before the member is set. */
static bool check_repeat(struct reader *reader, struct map_reading *reading, const char *key,
                         json_object *value, size_t line)
{
    json_object *earlier = NULL;

    if (!json_object_object_get_ex(reading->map, key, &earlier)) {
        return true;
    }
    if (doc_true_at(reading->merged_keys, key)) {
        doc_set_bool(reading->merged_keys, key, false);
        return true;
    }
    if (!reader->is_stream) {
        return yaml_fault_set(reader->fault, line, "the key \"%s\" is repeated", key);
    }
    if (reading->repeated_key == NULL) {
        reading->repeated_key = text_copy(key);
        reading->repeated_line = line;
    }
    /* Charts often write a label twice, which loses nothing. A list that was split is not here to
     * be compared. */
    bool is_top = reader->depth == 1;
    bool is_harmless = json_object_equal(earlier, value) && !(is_top && doc_array(value) != NULL);
    if (!is_harmless && reader->notes->repeat.line == 0) {
        bool may_be_two = is_top && !reader->in_brackets && reader->events.json.at == NULL;

        reader->notes->repeat.line = reading->repeated_line;
        error_write(&reader->notes->repeat.cause,
                    "the key \"%.200s\" is repeated, and only the last would count; %s",
                    reading->repeated_key,
                    may_be_two ? "add the missing --- if another object starts here, or remove one"
                               : "remove one");
    }
    return true;
}

static bool read_member(struct reader *reader, struct map_reading *reading)
{
    const yaml_event_t *event = &reader->events.current;
    size_t line = event_line(reader);
    bool plain = event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit;
    AUTO_JSON json_object *key = NULL;
    AUTO_JSON json_object *value = NULL;

    if (!read_value(reader, PLACE_KEY, &key)) {
        return false;
    }
    if (key == NULL || doc_object(key) != NULL || doc_array(key) != NULL) {
        return yaml_fault_set(reader->fault, line, "a key must be text, not %s",
                              doc_type_name(key));
    }
    if (json_object_is_type(key, json_type_string) && doc_string(key) == NULL) {
        return yaml_fault_set(reader->fault, line, "a key must not hold a NUL");
    }
    if (!next_event(reader)) {
        return false;
    }
    const char *name = json_object_get_string(key);
    bool is_apart = reader->in_brackets || event_line(reader) > line;
    reader->may_split = reading->may_split_items && event->type == YAML_SEQUENCE_START_EVENT &&
                        text_equal(name, "items");
    if (!read_value(reader, is_apart ? PLACE_APART : PLACE_AFTER_KEY, &value)) {
        return false;
    }
    if (plain && text_equal(name, "<<")) {
        return merge(reader, reading, value, line);
    }
    if (!check_repeat(reader, reading, name, value, line)) {
        return false;
    }
    doc_set(reading->map, name, STEAL(value));
    yaml_lines_note_child(reading->map, line);
    return true;
}

static void map_reading_done(struct map_reading *reading)
{
    json_object_put(reading->merged_keys);
    free(reading->repeated_key);
}

static bool read_map(struct reader *reader, json_object *map, bool splits)
{
    AUTO(map_reading_done) struct map_reading reading = {map, .may_split_items = splits};

    while (next_event(reader)) {
        if (reader->events.current.type == YAML_MAPPING_END_EVENT) {
            return true;
        }
        if (!read_member(reader, &reading)) {
            return false;
        }
    }
    return false;
}

static bool read_collection(struct reader *reader, bool splits, json_object **out)
{
    const yaml_event_t *event = &reader->events.current;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    bool was_in_brackets = reader->in_brackets;
    AUTO_JSON json_object *value =
        yaml_lines_attach(is_map ? doc_object_new() : doc_array_new(), event_line(reader));

    if (++reader->depth > DOC_DEPTH_LIMIT) {
        return too_deep(reader);
    }
    reader->in_brackets = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                 : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    if (!(is_map ? read_map : read_list)(reader, value, splits)) {
        return false;
    }
    reader->in_brackets = was_in_brackets;
    reader->depth--;
    *out = STEAL(value);
    return true;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT          ? event->data.scalar.anchor
           : event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                     : event->data.sequence_start.anchor;
}

/* Reads the value that the current event starts. */
static bool read_value(struct reader *reader, enum odd_space_place place, json_object **out)
{
    const yaml_event_t *event = &reader->events.current;
    bool may_split = reader->may_split;

    reader->may_split = false;
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, out);
    }
    AUTO_FREE char *anchor = text_copy((const char *)anchor_of(event));
    /* An alias would need the whole of it. */
    if (!(event->type == YAML_SCALAR_EVENT
              ? read_scalar(reader, place, out)
              : read_collection(reader, may_split && anchor == NULL, out))) {
        return false;
    }
    if (anchor != NULL) {
        doc_set(reader->anchors, anchor, doc_share(*out));
    }
    return true;
}

static bool read_document(struct reader *reader)
{
    AUTO_JSON json_object *anchors = doc_object_new();

    reader->anchors = anchors;
    return next_event(reader) && read_part(reader, false);
}

static bool read_stream(struct reader *reader, struct text *text)
{
    const yaml_event_t *event = &reader->events.current;
    bool reading = true;

    reader->input->bytes += text->size;
    yaml_events_init(&reader->events, text,
                     reader->is_stream && json_events_can_read(text_string(text), text->size));
    while (reading && event->type != YAML_STREAM_END_EVENT) {
        reading = next_event(reader) &&
                  (event->type != YAML_DOCUMENT_START_EVENT || read_document(reader));
    }
    yaml_events_done(&reader->events);
    return reading;
}

bool yaml_parse_stream(struct text *text, struct yaml_input *input, yaml_visit *visit,
                       void *context, struct yaml_fault *fault)
{
    struct reader reader = {
        .input = input, .visit = visit, .context = context, .fault = fault, .is_stream = true};

    return read_stream(&reader, text);
}

static void keep_document(void *context, const struct yaml_part *part)
{
    *(json_object **)context = doc_share(part->value);
}

bool yaml_parse(const char *text, size_t size, json_object **out, struct error *err)
{
    AUTO_TEXT struct text copy = {0};
    AUTO_JSON json_object *doc = NULL;
    struct yaml_input input = {0};
    struct yaml_fault fault = {0};
    struct reader reader = {
        .input = &input, .visit = keep_document, .context = &doc, .fault = &fault};

    text_append_bytes(&copy, text, size);
    if (!read_stream(&reader, &copy)) {
        return error_set(err, "line %zu: %s", fault.line, fault.cause.message);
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
