#include "store/store.h"

#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/phrasebook.h"
#include "base/thread.h"

enum {
    /* A kind of owner is listed whole, though most of its objects may own nothing. One that is
     * larger than this displaces no other until someone reads it. */
    LARGE_BYTES = 4 * KIB,
    OVERHEAD_BYTES = 300, /* the entry, its two rows, and what malloc adds */
};

struct entry {
    struct abridged *text; /* NULL once it is released */
    uint64_t digest;
    uint64_t terms_digest; /* 0 if it has none */
    int64_t put_us;
    int64_t read_us;
    uint32_t gist; /* see gist_of */
    enum keeping keeping;
};

/* The entries that have a term. */
struct holders {
    size_t count;
    const char *keys[]; /* those of the entries' table */
};

struct store {
    struct store_options options;
    struct nodes *nodes;
    pthread_mutex_t lock; /* guards the rest */
    struct table entries;
    struct table in_room; /* the whole ones that are not KEEP_WHOLE; the first is the next to go */
    size_t used_room;
    struct table index;       /* from a term to its holders */
    struct table phrasebooks; /* by kind, since the objects of one resemble each other */
};

static void entry_free(void *value)
{
    free(((struct entry *)value)->text);
    free(value);
}

struct store *store_new(struct store_options options)
{
    struct store *store = memory_new(sizeof *store);

    *store =
        (struct store){options, nodes_new(), PTHREAD_MUTEX_INITIALIZER,
                       .entries.free_value = entry_free, .phrasebooks.free_value = phrasebook_free};
    return store;
}

void store_free(struct store *store)
{
    if (store != NULL) {
        table_done(&store->entries);
        table_done(&store->in_room);
        TABLE_EACH (row, &store->index) {
            free(row.value);
        }
        table_done(&store->index);
        table_done(&store->phrasebooks);
        nodes_free(store->nodes);
        free(store);
    }
}

char *store_term_key_new(const char *term)
{
    return key_print(&(struct object_key){OWN_GROUP, .kind = INDEX_KIND, .name = term});
}

static json_object *terms_new(const struct store *store, const json_object *object)
{
    return store->options.terms_new != NULL
               ? store->options.terms_new(store->options.context, object)
               : NULL;
}

typedef void index_edit(struct table *index, const char *term, const char *key);

static void add_holder(struct table *index, const char *term, const char *key)
{
    struct holders *holders = table_get(index, term);
    size_t count = holders != NULL ? holders->count : 0;

    holders = memory_resize(holders, 1, sizeof *holders + (count + 1) * sizeof key);
    holders->keys[count] = key;
    holders->count = count + 1;
    table_put(index, term, holders);
}

static void remove_holder(struct table *index, const char *term, const char *key)
{
    struct holders *holders = table_get(index, term);

    for (size_t i = 0; holders != NULL && i < holders->count; i++) {
        if (holders->keys[i] == key) {
            holders->keys[i] = holders->keys[--holders->count];
            break;
        }
    }
    if (holders != NULL && holders->count == 0) {
        free(table_take(index, term));
    }
}

/* With no edit, it only tells the terms' readers. */
static void touch_terms(struct store *store, const json_object *terms, const char *key,
                        index_edit *edit)
{
    DOC_EACH_ITEM (term, terms) {
        AUTO_FREE char *term_key = store_term_key_new(doc_string(term.value));

        if (edit != NULL) {
            edit(&store->index, doc_string(term.value), table_key(&store->entries, key));
        }
        changes_note(store->options.changes, term_key, NULL);
    }
}

/* The text of an object that has terms is never released, so they need not be kept. */
static void unindex(struct store *store, const char *key, const struct entry *entry)
{
    if (entry->terms_digest != 0) {
        AUTO_FREE char *text = abridged_text_new(entry->text);
        AUTO_JSON json_object *object = skim_tree_new(text);
        AUTO_JSON json_object *terms =
            entry->keeping == KEEP_OUTLINE && !table_has(&store->in_room, key)
                ? doc_share(doc_at(object, OUTLINE_TERMS))
                : terms_new(store, object);

        touch_terms(store, terms, key, remove_holder);
    }
}

static void leave_room(struct store *store, const char *key)
{
    const struct entry *entry = table_take(&store->in_room, key);

    store->used_room -= entry != NULL ? abridged_size(entry->text) + OVERHEAD_BYTES : 0;
}

static void enter_room(struct store *store, const char *key, struct entry *entry)
{
    table_put(&store->in_room, key, entry);
    store->used_room += abridged_size(entry->text) + OVERHEAD_BYTES;
}

static void abridge(struct store *store, const char *key, struct entry *entry, const char *text)
{
    AUTO_FREE char *parts = text_copy(key);
    const char *kind = key_split(parts).kind;

    free(entry->text);
    /* The book would hold on to parts of a Secret that has long been replaced. */
    entry->text = phrasebook_abridge(
        text_equal(kind, "Secret") ? NULL : phrasebook_named(&store->phrasebooks, kind), text);
}

static void give_up_room(struct store *store, const char *borrowed_key)
{
    static const struct shape metadata[] = {{"name", NULL},
                                            {"namespace", NULL},
                                            {"uid", NULL},
                                            {"ownerReferences", NULL},
                                            {"deletionTimestamp", NULL},
                                            {0}};
    AUTO_FREE char *key = text_copy(borrowed_key);
    struct entry *entry = table_get(&store->entries, key);

    leave_room(store, key);
    if (entry->keeping == KEEP_NOTHING) {
        unindex(store, key, entry);
        table_remove(&store->entries, key);
        return;
    }
    AUTO_FREE char *text = abridged_text_new(entry->text);
    AUTO_JSON json_object *whole = entry->terms_digest != 0 ? skim_tree_new(text) : NULL;
    AUTO_JSON json_object *outline = NULL;
    struct error ignored;

    skim_parse(text, strlen(text),
               SHAPE({"apiVersion", NULL}, {"kind", NULL}, {"metadata", metadata}), &outline,
               &ignored);
    doc_set(outline, OUTLINE_TERMS, whole != NULL ? terms_new(store, whole) : doc_array_new());
    abridge(store, key, entry, doc_print(outline));
}

/* The entry may be gone afterwards. */
static void set_text(struct store *store, const char *key, struct entry *entry, const char *text,
                     bool is_wanted)
{
    const struct store_options *options = &store->options;

    is_wanted |= table_has(&store->in_room, key);
    leave_room(store, key);
    abridge(store, key, entry, text);
    if (entry->keeping == KEEP_WHOLE) {
        return;
    }
    enter_room(store, key, entry);
    if ((options->longest_text != 0 && strlen(text) > options->longest_text) ||
        (!is_wanted && abridged_size(entry->text) > LARGE_BYTES &&
         store->used_room > options->room_bytes)) {
        give_up_room(store, key);
    }
    while (store->used_room > options->room_bytes) {
        give_up_room(store, table_first_key(&store->in_room));
    }
}

static struct entry *ensure_entry(struct store *store, const char *key, enum keeping keeping)
{
    struct entry *entry = table_get(&store->entries, key);

    if (entry == NULL) {
        entry = memory_new(sizeof *entry);
        entry->keeping = keeping;
        table_put(&store->entries, key, entry);
    }
    return entry;
}

/* Their entries have no text, and only say what the last list had. */
static void put_among_nodes(struct store *store, const char *key, const json_object *object)
{
    pthread_mutex_lock(&store->lock);
    ensure_entry(store, key, KEEP_WHOLE)->put_us = clock_now_us();
    pthread_mutex_unlock(&store->lock);
    if (nodes_put(store->nodes, object)) {
        changes_note(store->options.changes, STORE_NODES_KEY, NULL);
    }
}

static void append_members(const json_object *map, const char *const *left_out, struct text *out)
{
    DOC_EACH_MEMBER (member, map) {
        if (!text_matches_any(left_out, member.key)) {
            const char *string = doc_string(member.value);

            text_append(out, member.key);
            text_append(out, string != NULL ? string : doc_print(member.value));
        }
    }
}

/* A digest that a write to the status leaves as it is. */
static uint32_t gist_of(const json_object *object)
{
    const json_object *metadata = doc_at(object, "metadata");
    AUTO_TEXT struct text gist = {0};

    /* A generation covers the spec, but neither labels nor annotations. */
    if (doc_at(metadata, "generation") == NULL) {
        append_members(object, DOC_PATH("metadata", "status"), &gist);
    }
    append_members(metadata, DOC_PATH("managedFields", "resourceVersion"), &gist);
    return (uint32_t)digest_number(text_string(&gist));
}

bool store_put(struct store *store, const json_object *object, enum keeping keeping)
{
    AUTO_FREE char *key = key_print_of(object);

    if (nodes_hold(key)) {
        put_among_nodes(store, key, object);
        return true;
    }
    AUTO_JSON json_object *terms = terms_new(store, object);
    if (store->options.needs_terms && doc_is_empty(terms)) {
        store_remove(store, key);
        return false;
    }
    uint32_t gist = doc_is_empty(terms) || store->options.changes == NULL ? 0 : gist_of(object);
    const char *text = doc_print(object);
    uint64_t digest = digest_number(text);
    uint64_t terms_digest = doc_is_empty(terms) ? 0 : digest_number(doc_print(terms));

    AUTO_LOCK(&store->lock);
    struct entry *entry = ensure_entry(store, key, keeping);
    entry->put_us = clock_now_us();
    /* A live read may have come first, and its copy is not indexed. */
    if (entry->digest != digest || entry->terms_digest != terms_digest) {
        if (entry->terms_digest != terms_digest) {
            unindex(store, key, entry);
            touch_terms(store, terms, key, add_holder);
        } else if (entry->gist != gist) {
            /* A change of status is nothing to those who find it by a term. */
            touch_terms(store, terms, key, NULL);
        }
        *entry =
            (struct entry){entry->text, digest, terms_digest, entry->put_us, .gist = gist, keeping};
        set_text(store, key, entry, text, false);
        changes_note(store->options.changes, key, NULL);
    }
    return true;
}

void store_put_copy(struct store *store, const struct object_key *key, const json_object *object,
                    int64_t read_us, bool may_add)
{
    AUTO_FREE char *name = key_print(key);
    const char *text = doc_print(object);
    uint64_t digest = digest_number(text);

    AUTO_LOCK(&store->lock);
    struct entry *entry = table_get(&store->entries, name);
    if (entry != NULL ? entry->digest == digest : may_add) {
        entry = ensure_entry(store, name, KEEP_NOTHING);
        entry->digest = digest;
        entry->put_us = read_us > entry->put_us ? read_us : entry->put_us;
        entry->read_us = read_us;
        set_text(store, name, entry, text, true);
    } else if (entry != NULL && entry->put_us < read_us && table_has(&store->in_room, name)) {
        /* Its watch is behind. To whoever has seen the newer one, this would be a change back. */
        give_up_room(store, name);
    }
}

static void remove_entry(struct store *store, const char *key)
{
    const struct entry *entry = table_get(&store->entries, key);

    if (entry != NULL) {
        if (nodes_hold(key) && nodes_remove(store->nodes, key)) {
            changes_note(store->options.changes, STORE_NODES_KEY, NULL);
        }
        unindex(store, key, entry);
        leave_room(store, key);
        changes_note(store->options.changes, key, NULL);
        table_remove(&store->entries, key);
    }
}

void store_remove(struct store *store, const char *key)
{
    AUTO_LOCK(&store->lock);
    remove_entry(store, key);
}

void store_remove_older(struct store *store, const struct object_key *collection, int64_t than_us)
{
    AUTO_FREE char *prefix = key_prefix_new(collection);

    AUTO_LOCK(&store->lock);
    TABLE_EACH (row, &store->entries) {
        if (text_starts_with(row.key, prefix) && ((struct entry *)row.value)->put_us < than_us) {
            remove_entry(store, row.key);
        }
    }
}

void store_release(struct store *store, const char *key, int64_t put_us)
{
    AUTO_LOCK(&store->lock);
    struct entry *entry = table_get(&store->entries, key);
    if (entry != NULL && entry->keeping == KEEP_WHOLE && entry->terms_digest == 0 &&
        entry->put_us == put_us) {
        free(STEAL(entry->text));
    }
}

void stored_done(struct stored *stored)
{
    json_object_put(stored->object);
}

/* Here and below the lock is held only to copy, so that parsing never holds up a watch. */
struct stored store_get(struct store *store, const struct object_key *key)
{
    AUTO_FREE char *name = key_print(key);
    AUTO_FREE char *text = NULL;

    pthread_mutex_lock(&store->lock);
    struct entry *entry = table_get(&store->entries, name);
    struct stored stored = entry != NULL
                               ? (struct stored){true, .put_us = entry->put_us, entry->read_us}
                               : (struct stored){0};
    if (entry != NULL &&
        (entry->keeping == KEEP_WHOLE || table_take(&store->in_room, name) != NULL)) {
        text = abridged_text_new(entry->text);
        if (entry->keeping != KEEP_WHOLE) {
            table_put(&store->in_room, name, entry);
        }
    }
    pthread_mutex_unlock(&store->lock);
    if (!stored.is_known && !text_is_empty(key->namespace)) {
        return store_get(store,
                         &(struct object_key){key->group, .kind = key->kind, .name = key->name});
    }
    stored.is_whole = text != NULL;
    stored.object = skim_tree_new(text);
    return stored;
}

void store_keys(struct store *store, const struct object_key *collection, struct table *keys)
{
    AUTO_FREE char *prefix = key_prefix_new(collection);

    AUTO_LOCK(&store->lock);
    TABLE_EACH (row, &store->entries) {
        if (text_starts_with(row.key, prefix)) {
            table_put(keys, row.key, NULL);
        }
    }
}

void store_each_term(struct store *store, void (*visit)(void *context, const char *term),
                     void *context)
{
    AUTO_LOCK(&store->lock);
    TABLE_EACH (row, &store->index) {
        visit(context, row.key);
    }
}

static void keys_with_term(struct store *store, const struct list_query *query, struct table *keys)
{
    size_t most = query->accepts == NULL && query->most != 0 ? query->most : SIZE_MAX;

    AUTO_LOCK(&store->lock);
    const struct holders *holders = table_get(&store->index, query->term);
    for (size_t i = 0; holders != NULL && i < holders->count && i < most; i++) {
        table_put(keys, holders->keys[i], NULL);
    }
}

json_object *store_list_new(struct store *store, const struct list_query *query)
{
    AUTO(table_done) struct table keys = {0};

    if (query->term != NULL) {
        keys_with_term(store, query, &keys);
    } else {
        store_keys(store, &query->collection, &keys);
    }
    if (query->needs_the_end && table_count(&keys) >= query->most) {
        return NULL;
    }
    json_object *list = doc_array_new();
    TABLE_EACH (row, &keys) {
        pthread_mutex_lock(&store->lock);
        const struct entry *entry = table_get(&store->entries, row.key);
        AUTO_FREE char *text = entry != NULL ? abridged_text_new(entry->text) : NULL;
        pthread_mutex_unlock(&store->lock);
        AUTO_JSON json_object *object = skim_tree_new(text);

        if (!list_query_offer(query, object, list)) {
            break;
        }
    }
    return list;
}

struct nodes *store_nodes(const struct store *store)
{
    return store->nodes;
}

size_t store_used_room(struct store *store)
{
    AUTO_LOCK(&store->lock);
    return store->used_room;
}
