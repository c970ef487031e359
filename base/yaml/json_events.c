#include "base/yaml/json_events.h"

#include <string.h>

#include "base/json/skim.h"

#define SPACE " \t\r\n"

static const char *next_document(const char *at)
{
    for (at += strspn(at, SPACE); text_starts_with(at, BYTE_ORDER_MARK); at += strspn(at, SPACE)) {
        at += strlen(BYTE_ORDER_MARK);
    }
    return at;
}

bool json_events_can_read(const char *text, size_t size)
{
    const char *at = next_document(text);

    for (; *at == '{' || *at == '['; at = next_document(at)) {
        if (!skim_parse_next(&at, text + size, skim_drop, NULL, &(struct error){0})) {
            return false;
        }
    }
    return at == text + size && text_is_utf8(text, size);
}

/* In valid text, commas and colons tell nothing, and only a byte order mark is not ASCII. */
static void skip_to_token(struct json_events *events)
{
    for (const char *at = events->at;; at++) {
        if (*at == '\0' || (*at > ' ' && *at <= '~' && *at != ',' && *at != ':')) {
            events->at = at;
            return;
        }
        events->newlines += *at == '\n';
    }
}

static void read_string(struct json_events *events)
{
    const char *start = events->at;
    const char *end = start + 1 + strcspn(start + 1, "\"\\");
    bool has_escape = *end == '\\';
    AUTO_JSON json_object *unescaped = NULL;
    struct error ignored;

    while (*end == '\\') {
        end += 2 + strcspn(end + 2, "\"\\");
    }
    events->at = end + 1;
    if (!has_escape) {
        text_append_bytes(&events->scalar, start + 1, (size_t)(end - start - 1));
        return;
    }
    skim_parse(start, (size_t)(events->at - start), NULL, &unescaped, &ignored);
    text_append_bytes(&events->scalar, json_object_get_string(memory_check(unescaped)),
                      (size_t)json_object_get_string_len(unescaped));
}

static void read_scalar(struct json_events *events, yaml_event_t *out)
{
    bool is_quoted = *events->at == '"';

    text_truncate(&events->scalar, 0);
    if (is_quoted) {
        read_string(events);
    } else {
        text_append_bytes(&events->scalar, events->at, strcspn(events->at, ",]}" SPACE));
        events->at += events->scalar.size;
    }
    out->type = YAML_SCALAR_EVENT;
    out->data.scalar.value = (yaml_char_t *)events->scalar.data;
    out->data.scalar.length = events->scalar.size;
    out->data.scalar.style = is_quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
}

void json_events_next(struct json_events *events, yaml_event_t *out)
{
    skip_to_token(events);
    char first = *events->at;
    *out = (yaml_event_t){.start_mark.line = events->newlines};

    if (first == '\0') {
        out->type = YAML_STREAM_END_EVENT;
    } else if (!events->in_document) {
        out->type = YAML_DOCUMENT_START_EVENT;
        events->in_document = true;
    } else if (first == '{' || first == '[') {
        out->type = first == '{' ? YAML_MAPPING_START_EVENT : YAML_SEQUENCE_START_EVENT;
        events->depth++;
        events->at++;
    } else if (first == '}' || first == ']') {
        out->type = first == '}' ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
        events->in_document = --events->depth > 0;
        events->at++;
    } else {
        read_scalar(events, out);
    }
}

void json_events_done(struct json_events *events)
{
    text_done(&events->scalar);
}
