#include "audit/files/packed.h"

#include <stdlib.h>

#include "base/json/skim.h"
#include "base/yaml/lines.h"

void packed_list_add(struct packed_list *list, const json_object *value,
                     const struct origin *origin, size_t line)
{
    AUTO_TEXT struct text bytes = {0};
    const char *text = doc_print(value);
    struct error ignored;

    /* When json-c runs out of memory, it prints broken text and says nothing. */
    memory_check(skim_parse(text, strlen(text), skim_drop, NULL, &ignored) ? list : NULL);
    text_append_bytes(&bytes, text, strlen(text) + 1);
    size_t text_size = bytes.size;
    yaml_lines_pack(value, line, &bytes);

    struct packed *packed = memory_new(sizeof *packed + bytes.size);
    packed->origin = origin;
    packed->lines = packed->text + text_size;
    memcpy(packed->text, bytes.data, bytes.size);
    list->items = memory_grow(list->items, list->count, sizeof(struct packed *));
    list->items[list->count++] = packed;
}

void packed_list_done(struct packed_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
    *list = (struct packed_list){0};
}

json_object *packed_part_new(const struct packed *packed, const struct shape *shape)
{
    json_object *tree = NULL;

    skim_parse(packed->text, strlen(packed->text), shape, &tree, &(struct error){0});
    return tree;
}

json_object *packed_tree_new(const struct packed *packed, size_t *line)
{
    json_object *tree = skim_tree_new(packed->text);

    *line = packed->origin->is_rendered ? 0 : yaml_lines_unpack(tree, packed->lines);
    return tree;
}
