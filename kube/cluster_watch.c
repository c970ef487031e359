#include "kube/cluster_watch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/table.h"
#include "kube/informer.h"
#include "model/node_pool.h"
#include "model/tolerations.h"

enum {
    STALLED_MS = 3000
};

static const struct shape annotations_shape[] = {
    {IGNORE_ANNOTATION, NULL}, {TOLERATION_WHITELIST_ANNOTATION, NULL}, {0}};
static const struct shape namespace_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL}, {"labels", NULL},
                       {"annotations", annotations_shape})},
    {0}};

struct watched_kind {
    const char *key;
    const char *if_forbidden; /* for the log */
    struct informer *informer;
    atomic_bool known;
    atomic_bool forbidden;
    _Atomic int64_t starting_until_ms;
};

struct cluster_watch {
    struct cluster_watch_options options;
    struct watched_kind node_kind;
    struct watched_kind pool_kind;
    struct watched_kind namespace_kind;
    struct nodes *nodes;
    atomic_bool nodes_missed; /* the log says that they are unknown, and not for lack of rights */
    pthread_mutex_t lock;     /* guards the two below */
    struct table namespaces;  /* to their text, or NULL where nothing is kept */
    struct table unseen_namespaces;
};

static void tell(const struct cluster_watch *watch, const char *key)
{
    if (watch->options.changed != NULL) {
        watch->options.changed(watch->options.context, key);
    }
}

static void note_progress(struct watched_kind *kind)
{
    if (kind->starting_until_ms != 0) {
        kind->starting_until_ms = clock_now_ms() + STALLED_MS;
    }
}

static void move(const struct cluster_watch *watch, struct watched_kind *kind,
                 enum informer_state state, const char *why)
{
    bool forbidden = state == INFORMER_FORBIDDEN;

    if (state == INFORMER_SYNCED || forbidden) {
        if (atomic_exchange(&kind->forbidden, forbidden) != forbidden) {
            log_at(forbidden ? LOG_LEVEL_WARN : LOG_LEVEL_INFO,
                   forbidden ? kind->if_forbidden : "watching again", "collection", kind->key,
                   "cause", why);
        }
        if (atomic_exchange(&kind->known, !forbidden) == forbidden) {
            tell(watch, kind->key);
        }
    }
    if (state != INFORMER_LISTING) {
        kind->starting_until_ms = 0;
    }
}

static void node_changed(void *context, json_object *node, bool deleted)
{
    struct cluster_watch *watch = context;

    note_progress(&watch->node_kind);
    if ((deleted ? nodes_remove(watch->nodes, object_name(node)) : nodes_put(watch->nodes, node)) &&
        watch->node_kind.known) {
        tell(watch, CLUSTER_WATCH_NODES_KEY);
    }
}

static void miss_nodes(struct cluster_watch *watch, const char *why)
{
    if (!cluster_watch_has_settled(watch) && !atomic_exchange(&watch->nodes_missed, true)) {
        log_at(LOG_LEVEL_WARN,
               "could not list nodes, so until it can, no toleration is added unasked",
               "collection", CLUSTER_WATCH_NODES_KEY, "cause", why);
    }
}

/* The informer's thread is the one that waits, so whoever asks has to notice. */
static void notice_stall(struct cluster_watch *watch, int64_t now_ms)
{
    int64_t until_ms = watch->node_kind.starting_until_ms;

    if (until_ms != 0 && now_ms >= until_ms) {
        miss_nodes(watch, "the list has stalled");
    }
}

static void nodes_moved(void *context, enum informer_state state, const char *why)
{
    struct cluster_watch *watch = context;

    if (state == INFORMER_LISTING) {
        nodes_mark_unseen(watch->nodes);
    } else if (state == INFORMER_SYNCED && nodes_remove_unseen(watch->nodes)) {
        tell(watch, CLUSTER_WATCH_NODES_KEY);
    }
    move(watch, &watch->node_kind, state, why);
    if (state == INFORMER_FAILING || state == INFORMER_NO_KIND) {
        miss_nodes(watch, why);
    } else if (state == INFORMER_SYNCED && atomic_exchange(&watch->nodes_missed, false)) {
        log_at(LOG_LEVEL_INFO, "listed the nodes", "collection", CLUSTER_WATCH_NODES_KEY);
    }
}

static void pool_changed(void *context, json_object *pool, bool deleted)
{
    struct cluster_watch *watch = context;

    if (deleted ? nodes_remove_pool(watch->nodes, object_name(pool))
                : nodes_put_pool(watch->nodes, pool)) {
        tell(watch, CLUSTER_WATCH_NODES_KEY);
    }
}

static void pools_moved(void *context, enum informer_state state, const char *why)
{
    struct cluster_watch *watch = context;

    if (state == INFORMER_LISTING) {
        nodes_mark_pools_unseen(watch->nodes);
    } else if ((state == INFORMER_SYNCED || state == INFORMER_NO_KIND) &&
               nodes_remove_unseen_pools(watch->nodes)) {
        tell(watch, CLUSTER_WATCH_NODES_KEY);
    }
    move(watch, &watch->pool_kind, state, why);
}

static char *namespace_text(const struct cluster_watch *watch, const json_object *namespace)
{
    AUTO_JSON json_object *kept = doc_object_new();

    for (const char *const *field =
             DOC_PATH("annotations", watch->options.keeps_namespace_labels ? "labels" : NULL);
         *field != NULL; field++) {
        if (!doc_is_empty(doc_at(namespace, "metadata", *field))) {
            doc_set(doc_ensure_object(kept, "metadata"), *field,
                    doc_share(doc_at(namespace, "metadata", *field)));
        }
    }
    return doc_is_empty(kept) ? NULL : text_copy(doc_print(kept));
}

static void namespace_changed(void *context, json_object *namespace, bool deleted)
{
    struct cluster_watch *watch = context;
    const char *name = object_name(namespace);
    AUTO_FREE char *text = namespace_text(watch, namespace);
    AUTO_FREE char *key = text_format(CLUSTER_WATCH_NAMESPACES_KEY "%s", name);

    note_progress(&watch->namespace_kind);
    pthread_mutex_lock(&watch->lock);
    bool changed = !text_equal(text, table_get(&watch->namespaces, name));
    table_remove(&watch->unseen_namespaces, name);
    if (deleted) {
        table_remove(&watch->namespaces, name);
    } else {
        table_put(&watch->namespaces, name, STEAL(text));
    }
    pthread_mutex_unlock(&watch->lock);
    if (changed) {
        tell(watch, key);
    }
}

static void namespaces_moved(void *context, enum informer_state state, const char *why)
{
    struct cluster_watch *watch = context;

    pthread_mutex_lock(&watch->lock);
    if (state == INFORMER_LISTING) {
        TABLE_EACH (row, &watch->namespaces) {
            table_put(&watch->unseen_namespaces, row.key, NULL);
        }
    } else if (state == INFORMER_SYNCED) {
        TABLE_EACH (row, &watch->unseen_namespaces) {
            table_remove(&watch->namespaces, row.key);
        }
        table_done(&watch->unseen_namespaces);
    }
    pthread_mutex_unlock(&watch->lock);
    move(watch, &watch->namespace_kind, state, why);
}

struct cluster_watch *cluster_watch_start(const struct cluster_watch_options *options)
{
    struct cluster_watch *watch = memory_new(sizeof *watch);

    watch->options = *options;
    watch->nodes = nodes_new();
    watch->namespaces.free_value = free;
    pthread_mutex_init(&watch->lock, NULL);
    watch->node_kind = (struct watched_kind){
        CLUSTER_WATCH_NODES_KEY, "may not list nodes, so no toleration is added unasked",
        .starting_until_ms = clock_now_ms() + STALLED_MS};
    watch->namespace_kind = (struct watched_kind){
        CLUSTER_WATCH_NAMESPACES_KEY,
        "may not list namespaces, so their toleration whitelists are not seen",
        .starting_until_ms = clock_now_ms() + STALLED_MS};
    watch->pool_kind = (struct watched_kind){
        NODE_POOL_GROUP "/" NODE_POOL_KIND "//",
        "may not list Karpenter's NodePools, so only the taints of existing nodes are seen",
        .starting_until_ms = clock_now_ms() + STALLED_MS};
    watch->pool_kind.informer =
        informer_start(&(struct informer_options){options->client,
                                                  {NODE_POOL_GROUP, .kind = NODE_POOL_KIND},
                                                  node_pool_shape,
                                                  .changed = pool_changed,
                                                  .moved = pools_moved,
                                                  .context = watch});
    watch->node_kind.informer =
        informer_start(&(struct informer_options){options->client,
                                                  {"", "v1", .kind = "Node"},
                                                  node_shape,
                                                  .changed = node_changed,
                                                  .moved = nodes_moved,
                                                  .context = watch});
    watch->namespace_kind.informer =
        informer_start(&(struct informer_options){options->client,
                                                  {"", "v1", .kind = "Namespace"},
                                                  namespace_shape,
                                                  .changed = namespace_changed,
                                                  .moved = namespaces_moved,
                                                  .context = watch});
    return watch;
}

void cluster_watch_stop(struct cluster_watch *watch)
{
    if (watch != NULL) {
        informer_stop(watch->node_kind.informer);
        informer_stop(watch->pool_kind.informer);
        informer_stop(watch->namespace_kind.informer);
    }
}

void cluster_watch_free(struct cluster_watch *watch)
{
    if (watch != NULL) {
        informer_free(watch->node_kind.informer);
        informer_free(watch->pool_kind.informer);
        informer_free(watch->namespace_kind.informer);
        nodes_free(watch->nodes);
        table_done(&watch->namespaces);
        table_done(&watch->unseen_namespaces);
        pthread_mutex_destroy(&watch->lock);
        free(watch);
    }
}

bool cluster_watch_is_starting(struct cluster_watch *watch)
{
    if (watch == NULL) {
        return false;
    }
    int64_t now_ms = clock_now_ms();

    notice_stall(watch, now_ms);
    return now_ms < watch->node_kind.starting_until_ms ||
           now_ms < watch->pool_kind.starting_until_ms ||
           now_ms < watch->namespace_kind.starting_until_ms;
}

bool cluster_watch_has_settled(struct cluster_watch *watch)
{
    return watch == NULL || watch->node_kind.known || watch->node_kind.forbidden;
}

struct nodes *cluster_watch_nodes(void *context)
{
    struct cluster_watch *watch = context;

    if (watch != NULL && !watch->node_kind.known) {
        notice_stall(watch, clock_now_ms());
        return NULL;
    }
    return watch != NULL ? watch->nodes : NULL;
}

enum lookup_status watched_lookup_get(void *context, const struct lookup_key *key,
                                      json_object **out, struct error *why)
{
    const struct watched_lookup *lookup = context;
    struct cluster_watch *watch = key->topic == LOOKUP_NAMESPACE ? lookup->watch : NULL;

    if (watch != NULL && watch->namespace_kind.known) {
        pthread_mutex_lock(&watch->lock);
        bool found = table_has(&watch->namespaces, key->name);
        AUTO_FREE char *text = text_copy(table_get(&watch->namespaces, key->name));
        pthread_mutex_unlock(&watch->lock);

        /* One that is not here may have been made a moment ago. */
        if (found) {
            *out = text != NULL ? doc_parse_printed(text) : doc_object_new();
            return LOOKUP_FOUND;
        }
    } else if (watch != NULL && key->if_at_hand) {
        error_write(why, "namespaces are not being watched");
        return LOOKUP_UNKNOWN;
    }
    return lookup_get(&lookup->otherwise, key, out, why);
}
