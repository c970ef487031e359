#include "audit/files/catalog.h"

#include <stdlib.h>

#include "base/digest.h"

struct catalog_object {
    const struct packed *packed;
    const struct shape *shape;
    uint64_t key;
    struct tie *nearest; /* on the last of several copies: those that were last chosen */
};

/* The digest stands for a key or a term. The odds that two of a million share one are 3e-8. */
struct catalog_entry {
    uint64_t digest;
    size_t object;
};

void catalog_done(struct catalog *catalog)
{
    ARRAY_EACH (object, catalog->objects, catalog->object_count) {
        if (object->nearest != NULL) {
            free(object->nearest->copies);
            free(object->nearest);
        }
    }
    free(catalog->objects);
    free(catalog->entries);
}

/* Another than that of a term which reads the same. */
static uint64_t key_digest(const char *key)
{
    return ~digest_number(key);
}

static void add_entry(struct catalog *catalog, uint64_t digest)
{
    catalog->entries =
        memory_grow(catalog->entries, catalog->entry_count, sizeof *catalog->entries);
    catalog->entries[catalog->entry_count++] =
        (struct catalog_entry){digest, catalog->object_count};
}

void catalog_add(struct catalog *catalog, const char *key, const json_object *terms,
                 const struct packed *packed, const struct shape *shape)
{
    struct catalog_object object = {packed, shape, .key = key_digest(key)};

    add_entry(catalog, object.key);
    DOC_EACH_ITEM (term, terms) {
        add_entry(catalog, digest_number(doc_string(term.value)));
    }
    catalog->objects = memory_grow(catalog->objects, catalog->object_count, sizeof object);
    catalog->objects[catalog->object_count++] = object;
}

/* Entries of one digest stay in the order of the input. */
static int compare_entries(const void *left, const void *right)
{
    const struct catalog_entry *a = left;
    const struct catalog_entry *b = right;

    return a->digest != b->digest ? (a->digest > b->digest) - (a->digest < b->digest)
                                  : (a->object > b->object) - (a->object < b->object);
}

void catalog_sort(struct catalog *catalog)
{
    if (catalog->entry_count > 0) {
        qsort(catalog->entries, catalog->entry_count, sizeof *catalog->entries, compare_entries);
    }
}

/* The position of the first entry whose digest is no less. */
static size_t search(const struct catalog *catalog, uint64_t digest)
{
    size_t low = 0;

    for (size_t high = catalog->entry_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (catalog->entries[middle].digest < digest) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* NULL unless there is such an entry, and it has that digest. */
static struct catalog_object *object_at(const struct catalog *catalog, size_t position,
                                        uint64_t digest)
{
    return position < catalog->entry_count && catalog->entries[position].digest == digest
               ? &catalog->objects[catalog->entries[position].object]
               : NULL;
}

static const struct origin *origin_of(const struct catalog_object *object)
{
    return object->packed->origin;
}

/* Within one file the last counts, and with no viewer the last of all. */
static void gather_nearest(const struct catalog *catalog, const struct catalog_object *last,
                           struct tie *tie)
{
    size_t greatest = 0;

    for (size_t i = search(catalog, last->key); object_at(catalog, i, last->key) != NULL; i++) {
        const struct catalog_object *copy = object_at(catalog, i, last->key);

        if (origin_of(copy)->rank < origin_of(last)->rank) {
            continue;
        }
        size_t nearness =
            tie->viewer != NULL ? origin_nearness(tie->viewer, origin_of(copy)) : i + 1;
        if (nearness < greatest) {
            continue;
        }
        if (nearness > greatest) {
            tie->count = 0;
        } else if (tie->count > 0 && text_equal(origin_of(tie->copies[tie->count - 1])->resolved,
                                                origin_of(copy)->resolved)) {
            tie->count--;
        }
        greatest = nearness;
        tie->copies = memory_grow(tie->copies, tie->count, sizeof(struct catalog_object *));
        tie->copies[tie->count++] = copy;
    }
}

static bool differ(const struct catalog_object *a, const struct catalog_object *b)
{
    if (text_equal(a->packed->text, b->packed->text)) {
        return false;
    }
    AUTO_JSON json_object *left = packed_part_new(a->packed, a->shape);
    AUTO_JSON json_object *right = packed_part_new(b->packed, a->shape);

    return !doc_equal(left, right);
}

static void swap(struct tie *tie, size_t a, size_t b)
{
    const struct catalog_object *kept = tie->copies[a];

    tie->copies[a] = tie->copies[b];
    tie->copies[b] = kept;
}

static void settle(struct tie *tie)
{
    for (size_t i = 1; i < tie->count && origin_of(tie->copies[0])->is_related; i++) {
        if (!origin_of(tie->copies[i])->is_related) {
            swap(tie, 0, i);
        }
    }
    for (size_t i = 1; i < tie->count; i++) {
        if (differ(tie->copies[0], tie->copies[i])) {
            swap(tie, 1, i);
            return;
        }
    }
    tie->count = 1;
}

void tie_explain(const struct tie *tie, struct error *why)
{
    AUTO_FREE char *more = tie->count > 2 ? text_format(", as are %zu more", tie->count - 2) : NULL;

    error_write(
        why,
        "the copies in %s and %s differ and are equally near%s; check one environment at a time",
        origin_of(tie->copies[0])->file, origin_of(tie->copies[1])->file, text_or(more, ""));
}

/* The copy of that key that the viewer sees, or NULL if there is none. */
static const struct catalog_object *nearest_copy(struct catalog *catalog, uint64_t key)
{
    size_t end = search(catalog, key + 1);
    struct catalog_object *last = object_at(catalog, end - 1, key);

    if (last == NULL || object_at(catalog, end - 2, key) == NULL) {
        return last;
    }
    if (last->nearest == NULL) {
        last->nearest = memory_new(sizeof *last->nearest);
    }
    struct tie *tie = last->nearest;
    if (tie->count == 0 || tie->viewer != catalog->viewer) {
        *tie = (struct tie){catalog->viewer, .copies = tie->copies};
        gather_nearest(catalog, last, tie);
        settle(tie);
    }
    bool is_hidden = catalog->hides_named && !origin_of(tie->copies[0])->is_related;
    if (!is_hidden && tie->count > (catalog->tie != NULL ? catalog->tie->count : 1)) {
        catalog->tie = tie;
    }
    return tie->copies[catalog->choice % tie->count];
}

/* NULL if it is hidden. */
static json_object *lend(struct catalog *catalog, const struct catalog_object *object,
                         bool is_owner)
{
    const struct shape *identity =
        SHAPE({"apiVersion", NULL}, {"kind", NULL},
              {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"uid", NULL})});
    bool is_named = !origin_of(object)->is_related;
    bool is_hidden = catalog->hides_named && is_named;

    if (is_hidden && !is_owner) {
        return NULL;
    }
    catalog->has_lent_named |= is_named;
    catalog->has_hidden_owner |= is_hidden;
    return packed_part_new(object->packed, is_hidden ? identity : object->shape);
}

json_object *catalog_find(struct catalog *catalog, const struct object_query *query)
{
    AUTO_FREE char *key = key_print(&query->key);
    const struct catalog_object *object = nearest_copy(catalog, key_digest(key));
    struct object_query cluster_scoped = *query;

    if (object != NULL) {
        return lend(catalog, object, query->reference != NULL);
    }
    cluster_scoped.key.namespace = NULL;
    return text_is_empty(query->key.namespace) ? NULL : catalog_find(catalog, &cluster_scoped);
}

/* Moves to the next entry with that digest that the viewer sees. */
static bool seek_seen(struct catalog *catalog, uint64_t digest, size_t *position)
{
    const struct catalog_object *object = object_at(catalog, *position, digest);

    while (object != NULL && nearest_copy(catalog, object->key) != object) {
        object = object_at(catalog, ++*position, digest);
    }
    return object != NULL;
}

json_object *catalog_list_new(struct catalog *catalog, const struct list_query *query,
                              bool of_owners)
{
    uint64_t digest = digest_number(query->term);
    size_t first = search(catalog, digest);
    size_t count = 0;
    bool has_room = true;

    for (size_t i = first; query->needs_the_end && seek_seen(catalog, digest, &i); i++) {
        if (++count == query->most) {
            return NULL;
        }
    }
    json_object *list = doc_array_new();
    for (size_t i = first; has_room && seek_seen(catalog, digest, &i); i++) {
        AUTO_JSON json_object *object = lend(catalog, object_at(catalog, i, digest), of_owners);

        has_room = list_query_offer(query, object, list);
    }
    return list;
}
