#include "audit/files/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "policy/index.h"

struct catalog_object {
    const char *text; /* NULL once it is replaced */
    const struct shape *shape;
};

/* The digest stands for a key or a term. The odds that two of a million share one are 3e-8. */
struct catalog_entry {
    uint64_t digest;
    size_t object;
};

void catalog_done(struct catalog *catalog)
{
    free(catalog->objects);
    free(catalog->keys.items);
    free(catalog->terms.items);
}

static void add_entry(struct catalog_entries *entries, const char *name, size_t object)
{
    entries->items = memory_grow(entries->items, entries->count, sizeof *entries->items);
    entries->items[entries->count++] = (struct catalog_entry){digest_number(name), object};
}

void catalog_add_term(struct catalog *catalog, const char *term)
{
    add_entry(&catalog->terms, term, catalog->object_count - 1);
}

void catalog_add(struct catalog *catalog, const struct lookup_key *key, const json_object *object,
                 const char *text)
{
    AUTO_FREE char *name = lookup_key_print(key);
    AUTO_TEXT struct text terms = {0};

    add_entry(&catalog->keys, name, catalog->object_count);
    catalog->objects =
        memory_grow(catalog->objects, catalog->object_count, sizeof *catalog->objects);
    catalog->objects[catalog->object_count++] = (struct catalog_object){text, key->shape};
    index_append_terms(object, &terms);
    for (char *rest = terms.data; !text_is_empty(rest);) {
        catalog_add_term(catalog, strsep(&rest, "\n"));
    }
}

/* Entries of one digest stay in the order of the input. */
static int compare_entries(const void *left, const void *right)
{
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;

    return a->digest != b->digest ? (a->digest > b->digest) - (a->digest < b->digest)
                                  : (a->object > b->object) - (a->object < b->object);
}

static void sort(struct catalog_entries *entries)
{
    if (entries->count > 0) {
        qsort(entries->items, entries->count, sizeof *entries->items, compare_entries);
    }
}

static void drop_replaced(const struct catalog *catalog, struct catalog_entries *entries)
{
    size_t kept = 0;

    for (size_t i = 0; i < entries->count; i++) {
        if (catalog->objects[entries->items[i].object].text != NULL) {
            entries->items[kept++] = entries->items[i];
        }
    }
    entries->count = kept;
}

void catalog_sort(struct catalog *catalog)
{
    struct catalog_entries *keys = &catalog->keys;

    sort(keys);
    sort(&catalog->terms);
    for (size_t i = 1; i < keys->count; i++) {
        if (keys->items[i - 1].digest == keys->items[i].digest) {
            catalog->objects[keys->items[i - 1].object].text = NULL;
        }
    }
    drop_replaced(catalog, keys);
    drop_replaced(catalog, &catalog->terms);
}

/* The position of the first entry that has the digest, if any has. */
static size_t search(const struct catalog_entries *entries, uint64_t digest)
{
    size_t low = 0;

    for (size_t high = entries->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (entries->items[middle].digest < digest) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* NULL unless the entry at that position has the digest. */
static json_object *tree_new(const struct catalog *catalog, const struct catalog_entries *entries,
                             size_t position, uint64_t digest)
{
    json_object *tree = NULL;
    struct error ignored;

    if (position < entries->count && entries->items[position].digest == digest) {
        const struct catalog_object *object = &catalog->objects[entries->items[position].object];

        skim_parse(object->text, strlen(object->text), object->shape, &tree, &ignored);
    }
    return tree;
}

json_object *catalog_find(const struct catalog *catalog, const struct lookup_key *key)
{
    AUTO_FREE char *name = lookup_key_print(key);
    uint64_t digest = digest_number(name);
    json_object *found = tree_new(catalog, &catalog->keys, search(&catalog->keys, digest), digest);
    struct lookup_key cluster_scoped = *key;

    cluster_scoped.namespace = NULL;
    return found != NULL || text_is_empty(key->namespace) ? found
                                                          : catalog_find(catalog, &cluster_scoped);
}

json_object *catalog_indexed_new(const struct catalog *catalog, const char *term,
                                 const struct lookup_key *key)
{
    uint64_t digest = digest_number(term);
    json_object *list = doc_array_new();

    for (size_t i = search(&catalog->terms, digest); key->most == 0 || doc_count(list) < key->most;
         i++) {
        AUTO_JSON json_object *object = tree_new(catalog, &catalog->terms, i, digest);

        if (object == NULL) {
            break;
        }
        if (key->accepts == NULL || key->accepts(key->filter, object)) {
            doc_append(list, STEAL(object));
        }
    }
    return list;
}
