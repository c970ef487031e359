#include "base/yaml/lines.h"

#include <stdlib.h>

#include "base/json/pointer.h"

/* The user data of each map and list: its line, and each child's in the order of insertion. */
struct lines {
    size_t own;
    size_t count;
    size_t *children;
};

static void lines_free(json_object *container, void *user_data)
{
    struct lines *lines = user_data;

    (void)container;
    free(lines->children);
    free(lines);
}

json_object *yaml_lines_attach(json_object *container, size_t line)
{
    struct lines *lines = memory_new(sizeof *lines);

    lines->own = line;
    json_object_set_userdata(container, lines, lines_free);
    return container;
}

static struct lines *lines_of(const json_object *value)
{
    bool container = doc_object(value) != NULL || doc_array(value) != NULL;

    return container ? json_object_get_userdata((json_object *)value) : NULL;
}

void yaml_lines_note_child(json_object *container, size_t line)
{
    struct lines *lines = lines_of(container);

    if (lines->count < doc_count(container)) {
        lines->children = memory_grow(lines->children, lines->count, sizeof *lines->children);
        lines->children[lines->count++] = line;
    }
}

static size_t child_position(const json_object *container, const char *key)
{
    size_t position = 0;

    if (doc_array(container) != NULL) {
        return strtoul(key, NULL, 10);
    }
    DOC_EACH_MEMBER (member, container) {
        if (text_equal(member.key, key)) {
            break;
        }
        position++;
    }
    return position;
}

size_t yaml_line_at(const json_object *root, const char *pointer)
{
    AUTO_TEXT struct text key = {0};
    const struct lines *lines = lines_of(root);
    size_t line = lines != NULL ? lines->own : 0;

    while (lines != NULL && pointer_next(&pointer, &key)) {
        size_t position = child_position(root, key.data);

        line = position < lines->count ? lines->children[position] : line;
        root = pointer_step(root, key.data);
        lines = lines_of(root);
    }
    return line;
}

/* Seven bits a byte. The distance from the line before mostly fits in one, and wraps if it is
 * negative, as after a merge key. */
static void pack_line(size_t line, size_t *previous, struct text *out)
{
    size_t rest = line - *previous;

    do {
        text_append_bytes(out, &(char){(char)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0))}, 1);
        rest >>= 7;
    } while (rest > 0);
    *previous = line;
}

static size_t unpack_line(const char **at, size_t *previous)
{
    unsigned char byte = 0x80;

    for (unsigned shift = 0; byte > 0x7f; shift += 7) {
        byte = (unsigned char)*(*at)++;
        *previous += (size_t)(byte & 0x7f) << shift;
    }
    return *previous;
}

/* What an alias or the caller added has no line of its own, and gets its parent's. */
static void pack(const json_object *value, size_t line, size_t *previous, struct text *out)
{
    const struct lines *lines = lines_of(value);
    size_t known = lines != NULL ? lines->count : 0;
    size_t position = 0;

    pack_line(line, previous, out);
    DOC_EACH_MEMBER (member, value) {
        pack(member.value, position < known ? lines->children[position] : line, previous, out);
        position++;
    }
    DOC_EACH_ITEM (item, value) {
        pack(item.value, item.index < known ? lines->children[item.index] : line, previous, out);
    }
}

void yaml_lines_pack(const json_object *root, size_t line, struct text *out)
{
    size_t previous = 0;

    pack(root, line, &previous, out);
}

/* Returns the value's line. */
static size_t unpack(json_object *value, const char **at, size_t *previous)
{
    size_t line = unpack_line(at, previous);

    if (doc_object(value) != NULL || doc_array(value) != NULL) {
        yaml_lines_attach(value, line);
    }
    DOC_EACH_MEMBER (member, value) {
        yaml_lines_note_child(value, unpack(member.value, at, previous));
    }
    DOC_EACH_ITEM (item, value) {
        yaml_lines_note_child(value, unpack(item.value, at, previous));
    }
    return line;
}

size_t yaml_lines_unpack(json_object *root, const char *packed)
{
    size_t previous = 0;

    return unpack(root, &packed, &previous);
}
