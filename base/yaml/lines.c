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
