#include "kube/owner_watch.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/json/build.h"
#include "base/log.h"
#include "base/metrics.h"
#include "kube/informer.h"
#include "kube/owner_copies.h"

enum {
    MOST_KINDS_WATCHED = 32,
    WATCH_SECONDS = 10, /* bounds how long a dead connection is believed */
    PAGE_ITEMS = 20,    /* owners can be large, and several kinds may be listed at once */
};

struct watched_kind {
    struct owner_watch *watch;
    char *name; /* "GROUP/VERSION/KIND/", with which the keys of its copies start */
    struct informer *informer;
    uint64_t changes; /* the watch's count at this kind's last, which no successor can repeat */
    uint64_t watched_version; /* the highest resourceVersion that the watch has reported */
    uint64_t read_version;    /* and that a live read has */
    bool is_forbidden;
};

struct owner_watch {
    struct kube_client *client;
    const struct shape *shape;
    pthread_mutex_t lock; /* guards the rest, and the kinds */
    struct table kinds;   /* by name */
    uint64_t changes;
    struct owner_copies copies;
    bool is_stopped;
};

static char *kind_name_new(const struct lookup_key *key)
{
    return text_format("%s/%s/%s/", text_or(key->group, ""), text_or(key->version, ""), key->kind);
}

static char *copy_key_new(const struct watched_kind *kind, const char *namespace, const char *name)
{
    return text_format("%s%s/%s", kind->name, text_or(namespace, ""), name);
}

/* Within a kind they rise. One that is no number, as an aggregated API may give, is never reached.
 */
static uint64_t version_of(const json_object *owner, uint64_t if_no_number)
{
    char *end = NULL;
    uint64_t version =
        strtoull(text_or(doc_string_at(owner, "metadata", "resourceVersion"), "none"), &end, 10);

    return *end == '\0' ? version : if_no_number;
}

static void raise_to(uint64_t *version, uint64_t other)
{
    *version = other > *version ? other : *version;
}

static bool is_trusted(const struct watched_kind *kind)
{
    return kind != NULL && kind->watched_version >= kind->read_version &&
           informer_is_current(kind->informer);
}

static void owner_changed(void *context, json_object *owner, bool deleted)
{
    struct watched_kind *kind = context;
    struct owner_watch *watch = kind->watch;
    AUTO_FREE char *key = copy_key_new(kind, object_namespace(owner), object_name(owner));
    const char *text = deleted ? NULL : doc_print(owner);

    pthread_mutex_lock(&watch->lock);
    kind->changes = ++watch->changes;
    raise_to(&kind->watched_version, version_of(owner, 0));
    if (deleted) {
        owner_copies_remove(&watch->copies, key);
    } else {
        owner_copies_put(&watch->copies, key, text, false);
    }
    pthread_mutex_unlock(&watch->lock);
}

static void kind_moved(void *context, enum informer_state state, const char *why)
{
    struct watched_kind *kind = context;
    struct owner_watch *watch = kind->watch;

    if (state == INFORMER_FORBIDDEN && !kind->is_forbidden) {
        log_info("may not watch a kind of owner, so each write reads it live", "collection",
                 kind->name, "cause", why);
    }
    if (state == INFORMER_FORBIDDEN || state == INFORMER_SYNCED) {
        kind->is_forbidden = state == INFORMER_FORBIDDEN;
    }
    if (state == INFORMER_LISTING || state == INFORMER_NO_KIND) {
        pthread_mutex_lock(&watch->lock);
        owner_copies_remove_prefixed(&watch->copies, kind->name);
        kind->changes = ++watch->changes;
        kind->watched_version = 0;
        kind->read_version = 0;
        /* Should the kind come back, the first live read that finds an owner watches it again. */
        if (state == INFORMER_NO_KIND) {
            informer_stop(kind->informer);
        }
        pthread_mutex_unlock(&watch->lock);
    }
}

/* Call with the lock held. */
static void forget_ended(struct owner_watch *watch)
{
    TABLE_EACH (row, &watch->kinds) {
        if (informer_has_ended(((struct watched_kind *)row.value)->informer)) {
            table_remove(&watch->kinds, row.key);
        }
    }
}

/* Call with the lock held. */
static void start_watching(struct owner_watch *watch, const struct lookup_key *key)
{
    if (watch->is_stopped || table_count(&watch->kinds) >= MOST_KINDS_WATCHED) {
        return;
    }
    struct watched_kind *kind = memory_new(sizeof *kind);

    *kind = (struct watched_kind){.watch = watch, .name = kind_name_new(key)};
    kind->informer = informer_start(&(struct informer_options){
        .client = watch->client,
        .ref = {key->group, key->version, .kind = key->kind},
        .shape = watch->shape,
        .changed = owner_changed,
        .moved = kind_moved,
        .context = kind,
        .page_items = PAGE_ITEMS,
        .watch_seconds = WATCH_SECONDS,
    });
    table_put(&watch->kinds, kind->name, kind);
}

static void kind_free(void *pointer)
{
    struct watched_kind *kind = pointer;

    informer_free(kind->informer);
    free(kind->name);
    free(kind);
}

struct owner_watch *owner_watch_new(struct kube_client *client, const struct shape *shape)
{
    struct owner_watch *watch = memory_new(sizeof *watch);

    *watch = (struct owner_watch){client, shape, .kinds.free_value = kind_free};
    pthread_mutex_init(&watch->lock, NULL);
    owner_copies_init(&watch->copies);
    return watch;
}

void owner_watch_stop(struct owner_watch *watch)
{
    if (watch != NULL) {
        pthread_mutex_lock(&watch->lock);
        watch->is_stopped = true;
        TABLE_EACH (row, &watch->kinds) {
            informer_stop(((struct watched_kind *)row.value)->informer);
        }
        pthread_mutex_unlock(&watch->lock);
    }
}

void owner_watch_free(struct owner_watch *watch)
{
    if (watch != NULL) {
        table_done(&watch->kinds);
        owner_copies_done(&watch->copies);
        pthread_mutex_destroy(&watch->lock);
        free(watch);
    }
}

/* A profile may name one of Kubernetes' own kinds as an owner, and those are too many to watch. */
static bool is_worth_watching(const struct owner_lookup *lookup, const struct lookup_key *key)
{
    return lookup->watch != NULL && key->topic == LOOKUP_OWNER && api_group_is_custom(key->group);
}

static json_object *copy_new(struct owner_watch *watch, const struct lookup_key *key)
{
    AUTO_FREE char *name = kind_name_new(key);
    AUTO_FREE char *text = NULL;

    pthread_mutex_lock(&watch->lock);
    const struct watched_kind *kind = table_get(&watch->kinds, name);
    if (is_trusted(kind)) {
        AUTO_FREE char *namespaced = copy_key_new(kind, key->namespace, key->name);
        AUTO_FREE char *cluster_scoped = copy_key_new(kind, NULL, key->name);

        text = text_copy(text_or(owner_copies_get(&watch->copies, namespaced),
                                 owner_copies_get(&watch->copies, cluster_scoped)));
    }
    pthread_mutex_unlock(&watch->lock);
    return build_tree(text);
}

enum lookup_status owner_lookup_copy(void *context, const struct lookup_key *key, json_object **out,
                                     struct error *why)
{
    struct owner_lookup *lookup = context;
    AUTO_JSON json_object *copy =
        is_worth_watching(lookup, key) ? copy_new(lookup->watch, key) : NULL;

    if (copy == NULL || !text_equal(doc_string_at(copy, "metadata", "uid"), key->uid)) {
        return lookup_get(&lookup->otherwise, key, out, why);
    }
    lookup->gave_a_copy = true;
    *out = STEAL(copy);
    return LOOKUP_FOUND;
}

/* Call with the lock held. `owner` is NULL if it does not exist. */
static void note_live_read(struct watched_kind *kind, const struct lookup_key *key,
                           const json_object *owner, bool is_unchanged)
{
    struct owner_copies *copies = &kind->watch->copies;

    if (owner == NULL) {
        AUTO_FREE char *namespaced = copy_key_new(kind, key->namespace, key->name);
        AUTO_FREE char *cluster_scoped = copy_key_new(kind, NULL, key->name);

        owner_copies_remove(copies, namespaced);
        owner_copies_remove(copies, cluster_scoped);
        return;
    }
    raise_to(&kind->read_version, version_of(owner, UINT64_MAX));
    /* A change that was reported during the read may have been this owner's. */
    if (is_unchanged && is_trusted(kind)) {
        AUTO_FREE char *copy_key = copy_key_new(kind, object_namespace(owner), key->name);

        owner_copies_put(copies, copy_key, doc_print(owner), true);
    }
}

enum lookup_status owner_lookup_live(void *context, const struct lookup_key *key, json_object **out,
                                     struct error *why)
{
    const struct owner_lookup *lookup = context;
    struct owner_watch *watch = lookup->watch;

    if (!is_worth_watching(lookup, key)) {
        return lookup_get(&lookup->otherwise, key, out, why);
    }
    AUTO_FREE char *name = kind_name_new(key);

    pthread_mutex_lock(&watch->lock);
    struct watched_kind *kind = table_get(&watch->kinds, name);
    uint64_t changes = kind != NULL ? kind->changes : 0;
    pthread_mutex_unlock(&watch->lock);

    enum lookup_status status = lookup_get(&lookup->otherwise, key, out, why);
    const json_object *owner = status == LOOKUP_FOUND ? *out : NULL;

    pthread_mutex_lock(&watch->lock);
    forget_ended(watch);
    kind = table_get(&watch->kinds, name);
    if (kind != NULL && status != LOOKUP_UNKNOWN) {
        note_live_read(kind, key, owner, kind->changes == changes);
    } else if (text_equal(api_version_split(doc_string_at(owner, "apiVersion")).version,
                          key->version) &&
               owner != NULL) {
        /* A reference may name any version, and only those that are served get a watch. */
        start_watching(watch, key);
    }
    pthread_mutex_unlock(&watch->lock);
    return status;
}

void owner_watch_write_metrics(struct owner_watch *watch, struct text *out)
{
    static const char watches[] = "holdfast_owner_watches";
    size_t trusted = 0;

    if (watch == NULL) {
        return;
    }
    pthread_mutex_lock(&watch->lock);
    forget_ended(watch);
    TABLE_EACH (row, &watch->kinds) {
        trusted += is_trusted(row.value);
    }
    size_t all = table_count(&watch->kinds);
    size_t bytes = watch->copies.bytes;
    pthread_mutex_unlock(&watch->lock);

    metrics_describe(out, watches, "gauge", "Watched kinds of owners, by whether copies are used.");
    metrics_sample(out, watches, LABELS("state", "current"), (double)trusted);
    metrics_sample(out, watches, LABELS("state", "behind"), (double)(all - trusted));
    metrics_single(out, "holdfast_owner_copies_bytes", "gauge", "Memory that the copies hold.",
                   (double)bytes);
}
