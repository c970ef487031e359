#include "audit/files/catalog.h"

#include <stdlib.h>

#include "base/digest.h"

/* Objects of one key, as when a repository has several environments. They are a run of the keys. */
struct copies {
    size_t start;
    size_t count;
    const struct origin *viewer; /* for whom `nearest` was last chosen */
    struct tie nearest;
};

struct catalog_object {
    const struct packed *packed; /* NULL once it is replaced */
    const struct shape *shape;
    struct copies *copies; /* NULL if it is the only one; the last of them owns it */
};

/* The digest stands for a key or a term. The odds that two of a million share one are 3e-8. */
struct catalog_entry {
    uint64_t digest;
    size_t object;
};

void catalog_done(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->keys.count; i++) {
        struct copies *copies = catalog->objects[catalog->keys.items[i].object].copies;

        if (copies != NULL && i + 1 == copies->start + copies->count) {
            tie_done(&copies->nearest);
            free(copies);
        }
    }
    free(catalog->objects);
    free(catalog->keys.items);
    free(catalog->terms.items);
}

static void add_entry(struct catalog_entries *entries, const char *name, size_t object)
{
    entries->items = memory_grow(entries->items, entries->count, sizeof *entries->items);
    entries->items[entries->count++] = (struct catalog_entry){digest_number(name), object};
}

void catalog_add(struct catalog *catalog, const char *key, const json_object *terms,
                 const struct packed *packed, const struct shape *shape)
{
    add_entry(&catalog->keys, key, catalog->object_count);
    DOC_EACH_ITEM (term, terms) {
        add_entry(&catalog->terms, doc_string(term.value), catalog->object_count);
    }
    catalog->objects =
        memory_grow(catalog->objects, catalog->object_count, sizeof *catalog->objects);
    catalog->objects[catalog->object_count++] = (struct catalog_object){packed, shape, NULL};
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
        if (catalog->objects[entries->items[i].object].packed != NULL) {
            entries->items[kept++] = entries->items[i];
        }
    }
    entries->count = kept;
}

static struct catalog_object *object_at(const struct catalog *catalog, size_t key_position)
{
    return &catalog->objects[catalog->keys.items[key_position].object];
}

/* Where the run of equal keys that starts there ends. */
static size_t run_end(const struct catalog_entries *keys, size_t start)
{
    size_t end = start + 1;

    while (end < keys->count && keys->items[end].digest == keys->items[start].digest) {
        end++;
    }
    return end;
}

static void mark_replaced(const struct catalog *catalog, size_t start, size_t end)
{
    size_t highest_rank = object_at(catalog, end - 1)->packed->origin->rank;

    for (size_t i = start; i + 1 < end; i++) {
        const struct origin *origin = object_at(catalog, i)->packed->origin;

        if (origin->rank < highest_rank || origin == object_at(catalog, i + 1)->packed->origin) {
            object_at(catalog, i)->packed = NULL;
        }
    }
}

static void join_copies(const struct catalog *catalog, size_t start, size_t end)
{
    struct copies *copies = memory_new(sizeof *copies);

    *copies = (struct copies){.start = start, .count = end - start};
    for (size_t i = start; i < end; i++) {
        object_at(catalog, i)->copies = copies;
    }
}

static void for_each_repeated_key(const struct catalog *catalog,
                                  void (*visit)(const struct catalog *, size_t start, size_t end))
{
    for (size_t start = 0, end = 0; start < catalog->keys.count; start = end) {
        end = run_end(&catalog->keys, start);
        if (end - start > 1) {
            visit(catalog, start, end);
        }
    }
}

void catalog_sort(struct catalog *catalog)
{
    sort(&catalog->keys);
    sort(&catalog->terms);
    for_each_repeated_key(catalog, mark_replaced);
    drop_replaced(catalog, &catalog->keys);
    drop_replaced(catalog, &catalog->terms);
    for_each_repeated_key(catalog, join_copies);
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

static bool has_digest(const struct catalog_entries *entries, size_t position, uint64_t digest)
{
    return position < entries->count && entries->items[position].digest == digest;
}

/* The copy of the object that the viewer sees. */
static size_t nearest_copy(struct catalog *catalog, size_t object)
{
    struct copies *copies = catalog->objects[object].copies;

    if (copies == NULL) {
        return object;
    }
    struct tie *tie = &copies->nearest;
    if (tie->count == 0 || copies->viewer != catalog->viewer) {
        tie_done(tie);
        for (size_t i = copies->start; i < copies->start + copies->count; i++) {
            tie_offer(
                tie, catalog->viewer,
                (struct tied_copy){object_at(catalog, i)->packed, catalog->keys.items[i].object});
        }
        tie_settle(tie, catalog->objects[object].shape);
        copies->viewer = catalog->viewer;
    }
    bool is_hidden = catalog->hides_named && !tie->copies[0].packed->origin->is_related;
    if (!is_hidden && tie->count > (catalog->tie != NULL ? catalog->tie->count : 1)) {
        catalog->tie = tie;
    }
    return tie->copies[catalog->choice % tie->count].object;
}

/* NULL if it is hidden. */
static json_object *lend(struct catalog *catalog, size_t index, bool is_owner)
{
    const struct shape *identity =
        SHAPE({"apiVersion", NULL}, {"kind", NULL},
              {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"uid", NULL})});
    const struct catalog_object *object = &catalog->objects[index];
    bool is_hidden = catalog->hides_named && !object->packed->origin->is_related;

    if (is_hidden && !is_owner) {
        return NULL;
    }
    catalog->has_lent_named |= !object->packed->origin->is_related;
    catalog->has_hidden_owner |= is_hidden;
    return packed_part_new(object->packed, is_hidden ? identity : object->shape);
}

json_object *catalog_find(struct catalog *catalog, const struct object_query *query)
{
    AUTO_FREE char *key = key_print(&query->key);
    uint64_t digest = digest_number(key);
    size_t position = search(&catalog->keys, digest);
    struct object_query cluster_scoped = *query;

    if (has_digest(&catalog->keys, position, digest)) {
        return lend(catalog, nearest_copy(catalog, catalog->keys.items[position].object),
                    query->reference != NULL);
    }
    cluster_scoped.key.namespace = NULL;
    return text_is_empty(query->key.namespace) ? NULL : catalog_find(catalog, &cluster_scoped);
}

/* Moves to the next entry of the run that the viewer sees. */
static bool seek_seen(struct catalog *catalog, uint64_t digest, size_t *position)
{
    for (; has_digest(&catalog->terms, *position, digest); (*position)++) {
        size_t index = catalog->terms.items[*position].object;

        if (nearest_copy(catalog, index) == index) {
            return true;
        }
    }
    return false;
}

json_object *catalog_list_new(struct catalog *catalog, const struct list_query *query,
                              bool of_owners)
{
    uint64_t digest = digest_number(query->term);
    size_t first = search(&catalog->terms, digest);
    size_t count = 0;
    bool has_room = true;

    for (size_t i = first; query->needs_the_end && seek_seen(catalog, digest, &i); i++) {
        if (++count == query->most) {
            return NULL;
        }
    }
    json_object *list = doc_array_new();
    for (size_t i = first; has_room && seek_seen(catalog, digest, &i); i++) {
        AUTO_JSON json_object *object = lend(catalog, catalog->terms.items[i].object, of_owners);

        has_room = list_query_offer(query, object, list);
    }
    return list;
}
