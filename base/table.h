/* A hash table from strings to pointers. It keeps the order of insertion. A row is one allocation,
 * its key included, since the controller has hundreds of thousands. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Start from {0}, with `free_value` set if the table owns its values. */
struct table {
    void (*free_value)(void *value);
    struct table_entry **buckets;
    struct table_entry *first;
    uint32_t bucket_count;
    uint32_t count;
};

void table_done(struct table *table);
size_t table_count(const struct table *table);
bool table_has(const struct table *table, const char *key);
void *table_get(const struct table *table, const char *key);

/* Lends the table's own copy of the key, or gives NULL. */
const char *table_key(const struct table *table, const char *key);

/* The same of the oldest row. */
const char *table_first_key(const struct table *table);

/* Copies the key, and frees a value that it replaces. Lends that copy until the row is removed. */
const char *table_put(struct table *table, const char *key, void *owned_value);
void table_remove(struct table *table, const char *key);

/* Removes the key, and hands its value over; NULL if there is none. */
void *table_take(struct table *table, const char *key);

struct table_row {
    const struct table_entry *next;
    const char *key;
    void *value;
};

/* The body may remove the current row, and must not add any. */
#define TABLE_EACH(name, table) \
    for (struct table_row(name) = table_first(table); table_load(&(name));)

struct table_row table_first(const struct table *table);
bool table_load(struct table_row *row);
