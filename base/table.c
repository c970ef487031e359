#include "base/table.h"

#include <stdlib.h>

#include "base/text.h"

static void free_key(struct lh_entry *entry)
{
    free(lh_entry_k(entry));
}

static void release(const struct table *table, void *value)
{
    if (table->free_value != NULL) {
        table->free_value(value);
    }
}

static struct lh_entry *find(const struct table *table, const char *key)
{
    return table->entries != NULL ? lh_table_lookup_entry(table->entries, key) : NULL;
}

void table_done(struct table *table)
{
    TABLE_EACH (row, table) {
        release(table, row.value);
    }
    if (table->entries != NULL) {
        lh_table_free(STEAL(table->entries));
    }
    table->removals = 0;
}

size_t table_count(const struct table *table)
{
    return table->entries != NULL ? (size_t)lh_table_length(table->entries) : 0;
}

bool table_has(const struct table *table, const char *key)
{
    return find(table, key) != NULL;
}

void *table_get(const struct table *table, const char *key)
{
    const struct lh_entry *entry = find(table, key);

    return entry != NULL ? lh_entry_v(entry) : NULL;
}

void table_put(struct table *table, const char *key, void *owned_value)
{
    struct lh_entry *entry = find(table, key);

    if (entry != NULL) {
        release(table, lh_entry_v(entry));
        entry->v = owned_value;
        return;
    }
    if (table->entries == NULL) {
        table->entries = memory_check(lh_kchar_table_new(16, free_key));
    }
    /* json-c never reclaims the slots of removed keys, and each one slows every miss. */
    if (table->removals > (size_t)table->entries->size / 4) {
        memory_check(lh_table_resize(table->entries, table->entries->size) == 0 ? table : NULL);
        table->removals = 0;
    }
    memory_check(lh_table_insert(table->entries, text_copy(key), owned_value) == 0 ? table : NULL);
}

void table_remove(struct table *table, const char *key)
{
    void *value = table_take(table, key);

    if (value != NULL) {
        release(table, value);
    }
}

void *table_take(struct table *table, const char *key)
{
    struct lh_entry *entry = find(table, key);
    void *value = entry != NULL ? lh_entry_v(entry) : NULL;

    if (entry != NULL) {
        lh_table_delete_entry(table->entries, entry);
        table->removals++;
    }
    return value;
}

struct table_row table_first(const struct table *table)
{
    return (struct table_row){.next = table->entries != NULL ? table->entries->head : NULL};
}

bool table_load(struct table_row *row)
{
    if (row->next == NULL) {
        return false;
    }
    row->key = lh_entry_k(row->next);
    row->value = lh_entry_v(row->next);
    row->next = row->next->next;
    return true;
}
