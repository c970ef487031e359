#include "base/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    FEWEST_BUCKETS = 4
};

struct table_entry {
    struct table_entry *next_in_bucket;
    struct table_entry *next;
    struct table_entry *previous; /* the first one's is the last */
    void *value;
    uint32_t hash;
    char key[];
};

static uint64_t mix(uint64_t hash, uint32_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

static uint64_t seed;

/* Anew in each process, so that nobody can choose names that collide. */
__attribute__((constructor)) static void choose_seed(void)
{
    if (getentropy(&seed, sizeof seed) != 0) {
        seed = (uintptr_t)&seed;
    }
}

static uint32_t hash_of(const char *key)
{
    size_t size = strlen(key);
    uint64_t hash = seed;
    uint32_t word = 0;

    for (; size >= sizeof word; size -= sizeof word, key += sizeof word) {
        memcpy(&word, key, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--) {
        word = word << 8 | (unsigned char)*key++;
    }
    return (uint32_t)mix(hash, word);
}

static struct table_entry **bucket_of(const struct table *table, uint32_t hash)
{
    return &table->buckets[hash & (table->bucket_count - 1)];
}

/* What points to the key's entry, or else ends its bucket. The table must have buckets. */
static struct table_entry **link_to(const struct table *table, const char *key, uint32_t hash)
{
    struct table_entry **link = bucket_of(table, hash);

    while (*link != NULL && ((*link)->hash != hash || strcmp((*link)->key, key) != 0)) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

static const struct table_entry *find(const struct table *table, const char *key)
{
    return table->count > 0 ? *link_to(table, key, hash_of(key)) : NULL;
}

static void release(const struct table *table, void *value)
{
    if (table->free_value != NULL) {
        table->free_value(value);
    }
}

void table_done(struct table *table)
{
    while (table->first != NULL) {
        AUTO_FREE struct table_entry *entry = table->first;

        table->first = entry->next;
        release(table, entry->value);
    }
    free(table->buckets);
    *table = (struct table){.free_value = table->free_value};
}

size_t table_count(const struct table *table)
{
    return table->count;
}

bool table_has(const struct table *table, const char *key)
{
    return find(table, key) != NULL;
}

void *table_get(const struct table *table, const char *key)
{
    const struct table_entry *entry = find(table, key);

    return entry != NULL ? entry->value : NULL;
}

const char *table_key(const struct table *table, const char *key)
{
    const struct table_entry *entry = find(table, key);

    return entry != NULL ? entry->key : NULL;
}

const char *table_first_key(const struct table *table)
{
    return table->first != NULL ? table->first->key : NULL;
}

static void grow(struct table *table)
{
    free(table->buckets);
    table->bucket_count = table->bucket_count > 0 ? table->bucket_count * 2 : FEWEST_BUCKETS;
    table->buckets = memory_new(table->bucket_count * sizeof(struct table_entry *));
    for (struct table_entry *entry = table->first; entry != NULL; entry = entry->next) {
        entry->next_in_bucket = *bucket_of(table, entry->hash);
        *bucket_of(table, entry->hash) = entry;
    }
}

static struct table_entry *append(struct table *table, const char *key, uint32_t hash)
{
    size_t size = strlen(key) + 1;
    struct table_entry *entry = memory_resize(NULL, 1, offsetof(struct table_entry, key) + size);

    entry->next_in_bucket = NULL;
    entry->next = NULL;
    entry->hash = hash;
    memcpy(entry->key, key, size);
    if (table->first == NULL) {
        table->first = entry;
    } else {
        entry->previous = table->first->previous;
        entry->previous->next = entry;
    }
    table->first->previous = entry;
    table->count++;
    return entry;
}

const char *table_put(struct table *table, const char *key, void *owned_value)
{
    uint32_t hash = hash_of(key);

    if (table->count == table->bucket_count) {
        grow(table);
    }
    struct table_entry **link = link_to(table, key, hash);
    if (*link != NULL) {
        release(table, (*link)->value);
    } else {
        *link = append(table, key, hash);
    }
    (*link)->value = owned_value;
    return (*link)->key;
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
    struct table_entry **link = table->count > 0 ? link_to(table, key, hash_of(key)) : NULL;
    AUTO_FREE struct table_entry *entry = link != NULL ? *link : NULL;

    if (entry == NULL) {
        return NULL;
    }
    *link = entry->next_in_bucket;
    (entry->next != NULL ? entry->next : table->first)->previous = entry->previous;
    *(entry == table->first ? &table->first : &entry->previous->next) = entry->next;
    table->count--;
    return entry->value;
}

struct table_row table_first(const struct table *table)
{
    return (struct table_row){.next = table->first};
}

bool table_load(struct table_row *row)
{
    if (row->next == NULL) {
        return false;
    }
    *row = (struct table_row){row->next->next, row->next->key, row->next->value};
    return true;
}
