#include "base/yaml/writer.h"

#include <string.h>
#include <yaml.h>

#include "base/yaml/odd_space.h"
#include "base/yaml/scalar.h"

static int append_output(void *context, unsigned char *bytes, size_t size)
{
    text_append_bytes(context, (const char *)bytes, size);
    return 1;
}

/* Readers disagree about dates, times, infinities, and the range and bases of numbers. */
static bool may_read_as_number(const char *string)
{
    const char *rest = string + strspn(string, "+-_");

    return strchr("0123456789+-.", string[0]) != NULL && strchr("0123456789.", rest[0]) != NULL &&
           (rest[0] == '.' || rest[strspn(rest, "0123456789abcdefABCDEFxXoO+-.,:_tTZ ")] == '\0');
}

static bool needs_quotes(const char *string)
{
    AUTO_JSON json_object *plain = yaml_scalar_new(string);

    return doc_string(plain) == NULL || may_read_as_number(string) || text_equal(string, "<<") ||
           text_equal(string, "=") ||
           (strchr(string, '\n') == NULL && odd_space_find(string) != NULL);
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, size_t size, bool is_string)
{
    yaml_scalar_style_t style = !is_string                   ? YAML_PLAIN_SCALAR_STYLE
                                : needs_quotes(text)         ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                : strchr(text, '\n') != NULL ? YAML_LITERAL_SCALAR_STYLE
                                                             : YAML_ANY_SCALAR_STYLE;
    AUTO_TEXT struct text printable = {0};
    yaml_event_t event;

    if (!yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, (int)size, 1,
                                      1, style)) {
        /* json-c lets through bytes that are not UTF-8, and libyaml does not. */
        text_append_printable(&printable, text);
        emit_scalar(emitter, text_string(&printable), printable.size, true);
        return;
    }
    yaml_emitter_emit(emitter, &event);
}

static void emit_value(yaml_emitter_t *emitter, const json_object *value)
{
    yaml_event_t event;

    if (doc_object(value) != NULL) {
        yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
        yaml_emitter_emit(emitter, &event);
        DOC_EACH_MEMBER (member, value) {
            emit_scalar(emitter, member.key, strlen(member.key), true);
            emit_value(emitter, member.value);
        }
        yaml_mapping_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else if (doc_array(value) != NULL) {
        yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
        yaml_emitter_emit(emitter, &event);
        DOC_EACH_ITEM (item, value) {
            emit_value(emitter, item.value);
        }
        yaml_sequence_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else if (json_object_is_type(value, json_type_string)) {
        emit_scalar(emitter, json_object_get_string((json_object *)value),
                    (size_t)json_object_get_string_len(value), true);
    } else {
        const char *literal = doc_print(value);

        emit_scalar(emitter, literal, strlen(literal), false);
    }
}

void yaml_append(struct text *out, const json_object *doc)
{
    yaml_emitter_t emitter;
    yaml_event_t event;

    memory_check(yaml_emitter_initialize(&emitter) ? out : NULL);
    yaml_emitter_set_output(&emitter, append_output, out);
    /* libyaml would leave hidden characters as they are, unless it escapes all but ASCII. */
    yaml_emitter_set_unicode(&emitter, text_is_printable(doc_print(doc)));
    yaml_emitter_set_width(&emitter, -1);
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 0);
    yaml_emitter_emit(&emitter, &event);
    emit_value(&emitter, doc);
    yaml_document_end_event_initialize(&event, 1);
    yaml_emitter_emit(&emitter, &event);
    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
}
