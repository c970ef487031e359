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

/* These two return the new node's id. */
static int add_scalar(yaml_document_t *document, const char *text, size_t size, bool is_string)
{
    yaml_scalar_style_t style = !is_string                   ? YAML_PLAIN_SCALAR_STYLE
                                : needs_quotes(text)         ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                : strchr(text, '\n') != NULL ? YAML_LITERAL_SCALAR_STYLE
                                                             : YAML_ANY_SCALAR_STYLE;
    AUTO_TEXT struct text printable = {0};
    int node =
        yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, (int)size, style);

    if (node != 0) {
        return node;
    }
    /* json-c lets through bytes that are not UTF-8, and libyaml does not. */
    text_append_printable(&printable, text);
    return add_scalar(document, text_string(&printable), printable.size, true);
}

static int add_value(yaml_document_t *document, const json_object *value)
{
    if (json_object_is_type(value, json_type_string)) {
        return add_scalar(document, json_object_get_string((json_object *)value),
                          (size_t)json_object_get_string_len(value), true);
    }
    if (doc_object(value) == NULL && doc_array(value) == NULL) {
        const char *literal = doc_print(value);

        return add_scalar(document, literal, strlen(literal), false);
    }
    int node = doc_object(value) != NULL
                   ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                   : yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
    DOC_EACH_MEMBER (member, value) {
        yaml_document_append_mapping_pair(
            document, node, add_scalar(document, member.key, strlen(member.key), true),
            add_value(document, member.value));
    }
    DOC_EACH_ITEM (item, value) {
        yaml_document_append_sequence_item(document, node, add_value(document, item.value));
    }
    return node;
}

void yaml_append(struct text *out, const json_object *doc)
{
    yaml_emitter_t emitter;
    yaml_document_t document;

    memory_check(yaml_emitter_initialize(&emitter) &&
                         yaml_document_initialize(&document, NULL, NULL, NULL, 0, 1)
                     ? out
                     : NULL);
    yaml_emitter_set_output(&emitter, append_output, out);
    /* libyaml would leave hidden characters as they are, unless it escapes all but ASCII. */
    yaml_emitter_set_unicode(&emitter, text_is_printable(doc_print(doc)));
    yaml_emitter_set_width(&emitter, -1);
    add_value(&document, doc);
    yaml_emitter_dump(&emitter, &document); /* which frees it */
    yaml_emitter_delete(&emitter);
}
