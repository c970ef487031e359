#include "controller/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/json/build.h"
#include "base/log.h"
#include "base/multimap.h"
#include "base/phrasebook.h"
#include "kube/informer.h"
#include "policy/index.h"

/* A kind of owner is listed whole, though most of its objects may own nothing. Past this much of
 * large ones, only their outlines are kept. */
#define LARGE_OWNERS_LIMIT (16 * MIB)
#define LARGE_OWNER_BYTES (4 * KIB)

struct entry {
    uint64_t digest;
    uint64_t terms_digest; /* of those under which the index has it; 0 if it has none */
    unsigned listing;      /* the last list that it was seen in or after */
    uint32_t generation;   /* its low bits, which tell whether it has changed */
    int64_t changed_us;
    struct abridged *text;
    bool is_outline;
};

struct collection {
    struct cache *cache;
    char *key;
    struct informer *informer;
    struct table entries; /* with `changes_only`, the keys that are expected, to their versions */
    struct phrasebook phrases;
    bool changes_only;
    bool is_of_owners; /* its objects are read for others' verdicts, and get none themselves */
    unsigned listing;
    bool readable;
    bool failing;
    bool forbidden;
    bool no_kind;
    struct error why;
    bool is_retired;
    struct collection *next_retired;
};

struct cache {
    struct kube_client *client;
    pthread_mutex_t lock; /* guards all of the cache and its collections */
    pthread_cond_t wake;
    struct table collections;
    struct collection *retired; /* they are empty, and their informers have been told to stop */
    struct table changed;
    struct multimap index; /* from the terms of policy/index.h to keys */
    size_t large_owner_bytes;
    bool woken;
};

static void entry_free(void *value)
{
    free(((struct entry *)value)->text);
    free(value);
}

static void collection_free(void *value)
{
    struct collection *collection = value;

    informer_free(collection->informer);
    table_done(&collection->entries);
    phrasebook_done(&collection->phrases);
    free(collection->key);
    free(collection);
}

struct cache *cache_new(struct kube_client *client)
{
    struct cache *cache = memory_new(sizeof *cache);

    cache->client = client;
    cache->collections.free_value = collection_free;
    pthread_mutex_init(&cache->lock, NULL);
    clock_condition_init(&cache->wake);
    return cache;
}

void cache_cancel(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    TABLE_EACH (row, &cache->collections) {
        informer_stop(((struct collection *)row.value)->informer);
    }
    pthread_mutex_unlock(&cache->lock);
    kube_client_cancel(cache->client);
}

static void free_retired(struct cache *cache, bool may_wait)
{
    for (struct collection **at = &cache->retired; *at != NULL;) {
        struct collection *collection = *at;

        if (may_wait || informer_has_ended(collection->informer)) {
            *at = collection->next_retired;
            collection_free(collection);
        } else {
            at = &collection->next_retired;
        }
    }
}

void cache_free(struct cache *cache)
{
    if (cache != NULL) {
        free_retired(cache, true);
        table_done(&cache->collections);
        table_done(&cache->changed);
        multimap_done(&cache->index);
        pthread_cond_destroy(&cache->wake);
        pthread_mutex_destroy(&cache->lock);
        free(cache);
    }
}

static void note_change(struct cache *cache, const char *key)
{
    table_put(&cache->changed, key, NULL);
    pthread_cond_signal(&cache->wake);
}

typedef void index_edit(struct multimap *index, const char *term, const char *key);

/* With no edit, it only tells the terms' readers. */
static void touch_terms(struct cache *cache, const char *terms, const char *key, index_edit *edit)
{
    AUTO_FREE char *copy = text_copy(terms);

    for (char *rest = copy; !text_is_empty(rest);) {
        struct lookup_key term = index_key(strsep(&rest, "\n"));
        AUTO_FREE char *name = lookup_key_print(&term);

        if (edit != NULL) {
            edit(&cache->index, term.name, key);
        }
        note_change(cache, name);
    }
}

/* The text of an object that has terms is never released, so they need not be kept. */
static void unindex(struct collection *collection, const char *key, const struct entry *entry)
{
    AUTO_FREE char *text = entry->terms_digest != 0 ? abridged_text_new(entry->text) : NULL;
    AUTO_JSON json_object *object = build_tree(text);
    AUTO_TEXT struct text terms = {0};

    if (object != NULL) {
        index_append_terms(object, &terms);
        touch_terms(collection->cache, terms.data, table_key(&collection->entries, key),
                    multimap_remove);
    }
}

static size_t large_owner_bytes(const struct collection *collection, const struct entry *entry)
{
    size_t size = collection->is_of_owners && !entry->is_outline && entry->text != NULL
                      ? abridged_size(entry->text)
                      : 0;

    return size > LARGE_OWNER_BYTES ? size : 0;
}

static void set_text(struct collection *collection, struct entry *entry, const char *text)
{
    static const struct shape metadata[] = {{"name", NULL},
                                            {"namespace", NULL},
                                            {"uid", NULL},
                                            {"ownerReferences", NULL},
                                            {"deletionTimestamp", NULL},
                                            {0}};
    static const struct shape shape[] = {
        {"apiVersion", NULL}, {"kind", NULL}, {"metadata", metadata}, {0}};
    size_t *held = &collection->cache->large_owner_bytes;
    AUTO_TEXT struct text outline = {0};
    struct error ignored;

    *held -= large_owner_bytes(collection, entry);
    free(entry->text);
    entry->text = phrasebook_abridge(&collection->phrases, text);
    entry->is_outline = false;
    if (*held + large_owner_bytes(collection, entry) > LARGE_OWNERS_LIMIT &&
        skim(text, strlen(text), shape, &outline, NULL, &ignored)) {
        free(entry->text);
        entry->text = phrasebook_abridge(&collection->phrases, outline.data);
        entry->is_outline = true;
    }
    *held += large_owner_bytes(collection, entry);
}

static void store(struct collection *collection, const char *key, const char *text,
                  const char *terms, struct entry fresh)
{
    struct cache *cache = collection->cache;
    struct entry *entry = table_get(&collection->entries, key);

    if (entry == NULL) {
        entry = memory_new(sizeof *entry);
        table_put(&collection->entries, key, entry);
    }
    entry->listing = collection->listing;
    if (entry->digest == fresh.digest) {
        return;
    }
    if (entry->terms_digest != fresh.terms_digest) {
        unindex(collection, key, entry);
        touch_terms(cache, terms, table_key(&collection->entries, key), multimap_add);
        entry->terms_digest = fresh.terms_digest;
    } else if (entry->generation != fresh.generation || fresh.generation == 0) {
        /* A change of status is nothing to those who find it by a term. */
        touch_terms(cache, terms, key, NULL);
    }
    set_text(collection, entry, text);
    entry->digest = fresh.digest;
    entry->generation = fresh.generation;
    entry->changed_us = clock_now_us();
    note_change(cache, key);
}

static void drop(struct collection *collection, const char *key)
{
    const struct entry *entry = table_get(&collection->entries, key);

    if (entry != NULL) {
        unindex(collection, key, entry);
        note_change(collection->cache, key);
        collection->cache->large_owner_bytes -= large_owner_bytes(collection, entry);
        table_remove(&collection->entries, key);
    }
}

static void expected_changed(void *context, json_object *object, bool deleted)
{
    struct collection *collection = context;
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key parts = lookup_key_of(object, &api);
    AUTO_FREE char *key = lookup_key_print(&parts);

    pthread_mutex_lock(&collection->cache->lock);
    if (table_has(&collection->entries, key)) {
        table_put(&collection->entries, key,
                  deleted ? NULL : text_copy(doc_string_at(object, "metadata", "resourceVersion")));
        note_change(collection->cache, key);
    }
    pthread_mutex_unlock(&collection->cache->lock);
}

static void object_changed(void *context, json_object *object, bool deleted)
{
    struct collection *collection = context;
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key parts = lookup_key_of(object, &api);
    AUTO_FREE char *key = lookup_key_print(&parts);

    /* Without it, a write to fields that no rule reads is no change. Repair reads it live. */
    if (doc_object_at(object, "metadata") != NULL) {
        json_object_object_del(doc_at(object, "metadata"), "resourceVersion");
    }
    AUTO_TEXT struct text terms = {0};
    const char *text = doc_print(object);
    struct entry fresh = {.digest = digest_number(text),
                          .generation = (uint32_t)doc_int_at(object, "metadata", "generation")};

    index_append_terms(object, &terms);
    fresh.terms_digest = terms.size > 0 ? digest_number(terms.data) : 0;
    pthread_mutex_lock(&collection->cache->lock);
    if (deleted) {
        drop(collection, key);
    } else if (!collection->is_retired) {
        store(collection, key, text, terms.data, fresh);
    }
    pthread_mutex_unlock(&collection->cache->lock);
}

static void drop_unlisted(struct collection *collection)
{
    TABLE_EACH (row, &collection->entries) {
        if (collection->changes_only) {
            note_change(collection->cache, row.key);
            table_put(&collection->entries, row.key, NULL);
        } else if (((struct entry *)row.value)->listing != collection->listing) {
            drop(collection, row.key);
        }
    }
}

static void informer_moved(void *context, enum informer_state state, const char *why)
{
    struct collection *collection = context;
    bool failing = state == INFORMER_FORBIDDEN || state == INFORMER_FAILING;

    pthread_mutex_lock(&collection->cache->lock);
    bool was_readable = collection->readable;
    bool was_forbidden = collection->forbidden;
    if (state == INFORMER_LISTING || state == INFORMER_NO_KIND) {
        collection->listing++;
    }
    if (state == INFORMER_SYNCED || state == INFORMER_NO_KIND) {
        drop_unlisted(collection);
        collection->no_kind = state == INFORMER_NO_KIND;
    }
    /* While the API server is away, what was last seen still stands. */
    if (state == INFORMER_SYNCED || state == INFORMER_NO_KIND || state == INFORMER_FORBIDDEN) {
        collection->readable = state != INFORMER_FORBIDDEN;
    }
    if (failing) {
        collection->forbidden = state == INFORMER_FORBIDDEN;
        error_write(&collection->why, "%s%s", why,
                    state == INFORMER_FORBIDDEN
                        ? "; the chart value extraOwners grants access to owners"
                        : "");
    }
    if (state != INFORMER_LISTING && failing != collection->failing) {
        collection->failing = failing;
        log_at(failing ? LOG_LEVEL_WARN : LOG_LEVEL_INFO,
               failing ? "cannot watch" : "watching again", "collection", collection->key, "cause",
               failing ? collection->why.message : NULL);
    }
    if (was_readable != collection->readable || was_forbidden != collection->forbidden) {
        note_change(collection->cache, collection->key);
    }
    pthread_mutex_unlock(&collection->cache->lock);
}

static char *collection_key(const struct lookup_key *key, const char *namespace)
{
    return lookup_key_print(
        &(struct lookup_key){.group = key->group, .kind = key->kind, .namespace = namespace});
}

/* Call with the lock held. With no shape it keeps nothing. */
static struct collection *follow(struct cache *cache, const struct lookup_key *kind,
                                 const char *namespace, const struct shape *shape)
{
    static const struct shape identity[] = {
        {"name", NULL}, {"namespace", NULL}, {"resourceVersion", NULL}, {0}};
    static const struct shape only_identity[] = {{"metadata", identity}, {0}};
    AUTO_FREE char *key = collection_key(kind, namespace);
    struct collection *collection = table_get(&cache->collections, key);

    if (collection == NULL) {
        collection = memory_new(sizeof *collection);
        *collection = (struct collection){
            .cache = cache,
            .key = text_copy(key),
            .entries.free_value = shape != NULL ? entry_free : free,
            .changes_only = shape == NULL,
            .is_of_owners = shape != NULL && kind_find(kind->group, kind->kind) == NULL,
            .why = {"it has not been listed yet"},
        };
        collection->informer = informer_start(&(struct informer_options){
            .client = cache->client,
            .ref = {kind->group, kind->version, kind->kind, namespace, NULL},
            .shape = shape != NULL ? shape : only_identity,
            .changes_only = shape == NULL,
            .changed = shape != NULL ? object_changed : expected_changed,
            .moved = informer_moved,
            .context = collection,
        });
        table_put(&cache->collections, key, collection);
    }
    return collection;
}

void cache_follow(struct cache *cache, const struct lookup_key *kind, const struct shape *shape)
{
    pthread_mutex_lock(&cache->lock);
    follow(cache, kind, NULL, shape);
    pthread_mutex_unlock(&cache->lock);
}

void cache_retire_unread(struct cache *cache, const struct table *read)
{
    free_retired(cache, false);
    pthread_mutex_lock(&cache->lock);
    TABLE_EACH (row, &cache->collections) {
        struct collection *collection = row.value;

        if (collection->is_of_owners && !table_has(read, row.key)) {
            informer_stop(collection->informer);
            collection->listing++;
            drop_unlisted(collection);
            collection->is_retired = true;
            collection->next_retired = cache->retired;
            cache->retired = table_take(&cache->collections, row.key);
        }
    }
    pthread_mutex_unlock(&cache->lock);
}

bool cache_expect(struct cache *cache, const struct lookup_key *key, bool only_there)
{
    AUTO_FREE char *name = lookup_key_print(key);

    pthread_mutex_lock(&cache->lock);
    struct collection *collection = follow(cache, key, only_there ? key->namespace : NULL, NULL);
    if (!table_has(&collection->entries, name)) {
        table_put(&collection->entries, name, NULL);
    }
    bool works = collection->readable && !collection->failing;
    pthread_mutex_unlock(&cache->lock);
    return works;
}

void cache_stop_expecting(struct cache *cache, const struct lookup_key *key, bool only_there)
{
    AUTO_FREE char *name = lookup_key_print(key);

    pthread_mutex_lock(&cache->lock);
    table_remove(&follow(cache, key, only_there ? key->namespace : NULL, NULL)->entries, name);
    pthread_mutex_unlock(&cache->lock);
}

char *cache_expected_version(struct cache *cache, const struct lookup_key *key, bool only_there)
{
    AUTO_FREE char *name = lookup_key_print(key);

    pthread_mutex_lock(&cache->lock);
    char *version = text_copy(
        table_get(&follow(cache, key, only_there ? key->namespace : NULL, NULL)->entries, name));
    pthread_mutex_unlock(&cache->lock);
    return version;
}

static struct collection *collection_of(const struct cache *cache, const struct lookup_key *key)
{
    AUTO_FREE char *name = collection_key(key, NULL);

    return table_get(&cache->collections, name);
}

bool cache_follows(struct cache *cache, const struct lookup_key *kind)
{
    pthread_mutex_lock(&cache->lock);
    bool follows = collection_of(cache, kind) != NULL;
    pthread_mutex_unlock(&cache->lock);
    return follows;
}

static struct entry *entry_of(const struct collection *collection, const struct lookup_key *key)
{
    struct lookup_key cluster_scoped = {.group = key->group, .kind = key->kind, .name = key->name};
    AUTO_FREE char *name = lookup_key_print(key);
    AUTO_FREE char *name_alone = lookup_key_print(&cluster_scoped);
    struct entry *entry = table_get(&collection->entries, name);

    return entry != NULL ? entry : table_get(&collection->entries, name_alone);
}

/* The lock is held only to copy, so that parsing never holds up the informers. */
static json_object *accepted_new(struct cache *cache, const struct lookup_key *key, size_t most)
{
    AUTO(table_done) struct table names = {0};
    json_object *accepted = doc_array_new();

    pthread_mutex_lock(&cache->lock);
    const struct collection *collection = collection_of(cache, key);
    TABLE_EACH (row, &collection->entries) {
        table_put(&names, row.key, NULL);
    }
    pthread_mutex_unlock(&cache->lock);
    TABLE_EACH (row, &names) {
        pthread_mutex_lock(&cache->lock);
        const struct entry *entry = table_get(&collection->entries, row.key);
        AUTO_FREE char *text = entry != NULL ? abridged_text_new(entry->text) : NULL;
        pthread_mutex_unlock(&cache->lock);
        AUTO_JSON json_object *object = build_tree(text);

        if (object != NULL &&
            (key->namespace == NULL || text_equal(key->namespace, object_namespace(object))) &&
            key->accepts(key->filter, object)) {
            doc_append(accepted, STEAL(object));
        }
        if (doc_count(accepted) == most) {
            break;
        }
    }
    return accepted;
}

enum lookup_status cache_get(struct cache *cache, const struct lookup_key *key, json_object **out,
                             struct error *why)
{
    enum lookup_status status = LOOKUP_FOUND;
    AUTO_FREE char *text = NULL;

    pthread_mutex_lock(&cache->lock);
    const struct collection *collection = collection_of(cache, key);
    const struct entry *entry = key->name != NULL ? entry_of(collection, key) : NULL;
    if (entry != NULL && (collection->readable || !collection->failing)) {
        text = entry->is_outline ? NULL : abridged_text_new(entry->text);
    } else if (!collection->readable) {
        *why = collection->why;
        status = LOOKUP_UNKNOWN;
    } else if (key->name != NULL) {
        status = LOOKUP_ABSENT;
    }
    /* Someone has just referred to it, so its CRD or our rights may have arrived. */
    if (collection->no_kind || collection->failing) {
        informer_hurry(collection->informer);
    }
    pthread_mutex_unlock(&cache->lock);
    if (status == LOOKUP_FOUND) {
        *out = key->name != NULL ? build_tree(text) : accepted_new(cache, key, SIZE_MAX);
    }
    return status;
}

json_object *cache_indexed_new(struct cache *cache, const struct lookup_key *key)
{
    json_object *list = doc_array_new();
    AUTO(table_done) struct table texts = {.free_value = free};

    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; key->most == 0 || i < key->most; i++) {
        const char *found = multimap_key(&cache->index, key->name, i);

        if (found == NULL) {
            break;
        }
        AUTO_FREE char *name = text_copy(found);
        struct lookup_key parts = lookup_key_split(name);
        const struct entry *entry = table_get(&collection_of(cache, &parts)->entries, found);

        table_put(&texts, found, abridged_text_new(entry->text));
    }
    pthread_mutex_unlock(&cache->lock);
    TABLE_EACH (row, &texts) {
        doc_append(list, build_tree(row.value));
    }
    return list;
}

bool cache_has_settled(struct cache *cache, const struct lookup_key *kind)
{
    pthread_mutex_lock(&cache->lock);
    const struct collection *collection = collection_of(cache, kind);
    bool settled = collection == NULL || collection->readable || collection->forbidden;
    pthread_mutex_unlock(&cache->lock);
    return settled;
}

bool cache_is_forbidden(struct cache *cache, const struct lookup_key *kind)
{
    pthread_mutex_lock(&cache->lock);
    const struct collection *collection = collection_of(cache, kind);
    bool is_forbidden = collection->failing && collection->forbidden;
    pthread_mutex_unlock(&cache->lock);
    return is_forbidden;
}

json_object *cache_find(struct cache *cache, const struct lookup_key *key)
{
    AUTO_JSON json_object *accepted = accepted_new(cache, key, 1);

    return doc_share(doc_item(accepted, 0));
}

int64_t cache_changed_us(struct cache *cache, const struct lookup_key *key)
{
    pthread_mutex_lock(&cache->lock);
    const struct entry *entry = entry_of(collection_of(cache, key), key);
    int64_t changed_us = entry != NULL ? entry->changed_us : clock_now_us();
    pthread_mutex_unlock(&cache->lock);
    return changed_us;
}

void cache_release(struct cache *cache, const struct lookup_key *key)
{
    AUTO_FREE char *name = lookup_key_print(key);

    pthread_mutex_lock(&cache->lock);
    struct entry *entry = entry_of(collection_of(cache, key), key);
    if (entry != NULL && entry->terms_digest == 0 && !table_has(&cache->changed, name)) {
        free(STEAL(entry->text));
    }
    pthread_mutex_unlock(&cache->lock);
}

void cache_take_changes(struct cache *cache, int64_t deadline_ms, struct table *out)
{
    pthread_mutex_lock(&cache->lock);
    while (table_count(&cache->changed) == 0 && !cache->woken && clock_now_ms() < deadline_ms &&
           clock_condition_wait(&cache->wake, &cache->lock, deadline_ms)) {
    }
    *out = cache->changed;
    cache->changed = (struct table){0};
    cache->woken = false;
    pthread_mutex_unlock(&cache->lock);
}

void cache_note_change(struct cache *cache, const char *key)
{
    pthread_mutex_lock(&cache->lock);
    note_change(cache, key);
    pthread_mutex_unlock(&cache->lock);
}

void cache_wake(struct cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->woken = true;
    pthread_cond_signal(&cache->wake);
    pthread_mutex_unlock(&cache->lock);
}

struct cache_health cache_health(struct cache *cache)
{
    struct cache_health health = {0};

    pthread_mutex_lock(&cache->lock);
    TABLE_EACH (row, &cache->collections) {
        const struct collection *collection = row.value;

        *(collection->forbidden ? &health.forbidden : &health.failing) += collection->failing;
    }
    pthread_mutex_unlock(&cache->lock);
    return health;
}
