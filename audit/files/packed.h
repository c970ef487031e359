/* Values that were read from files, kept in a twentieth of the memory of their trees. */
#pragma once

#include "audit/files/origin.h"
#include "base/json/shape.h"

/* One allocation. */
struct packed {
    const struct origin *origin;
    const char *lines; /* from yaml_lines_pack */
    char text[];       /* compact JSON */
};

/* Start from {0}. */
struct packed_list {
    struct packed **items;
    size_t count;
};

/* Borrows the origin for as long as the list lasts. */
void packed_list_add(struct packed_list *list, const json_object *value,
                     const struct origin *origin, size_t line);

/* Leaves it empty. */
void packed_list_done(struct packed_list *list);

/* The value cut down to the shape, unless that is NULL, and with no lines. */
json_object *packed_part_new(const struct packed *packed, const struct shape *shape);

/* The value again, with its lines. `line` gets the first. What was rendered has none. */
json_object *packed_tree_new(const struct packed *packed, size_t *line);
