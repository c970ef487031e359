#include "kube/informer.h"

#include <stdlib.h>

#include "base/log.h"

enum {
    FIRST_PAUSE_MS = 250,
    HURRIED_PAUSE_MS = 1000,
    LONGEST_RETRY_MS = 5000,    /* while the API server is away */
    LONGEST_REFUSED_MS = 30000, /* while it has no such kind, or says no */
    HEALTHY_WATCH_MS = 5000,
    OVERDUE_WATCH_MS = 2000,
    STALLED_MS = 3000,
};

static const struct shape only_identity[] = {
    {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"resourceVersion", NULL})}, {0}};

struct informer {
    struct kube_client client;
    struct store *store;
    struct changes *changes;
    struct followed followed;
    char *key;
    char *strings[5]; /* those of `followed` that it owns */
    pthread_t thread;
    struct text resource_version;   /* empty when a list is needed */
    _Atomic int64_t complete_at_ms; /* all changes up to then have been reported; 0 if unsure */
    atomic_bool stopping;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wake;
    bool retires;
    bool hurried;
    struct watch_state state;
    struct error why;
    int64_t stalls_at_ms;
    int64_t changed_us;       /* a live read that began before then may be out of date */
    uint64_t watched_version; /* the highest resourceVersion that the watch has reported */
    uint64_t read_version;    /* and that a live read has */
};

/* Within a kind they rise. One that is no number, as an aggregated API may give, is never reached.
 */
static void raise_version(uint64_t *highest, const json_object *object, uint64_t if_no_number)
{
    uint64_t version = object_version(object) > 0 ? (uint64_t)object_version(object) : if_no_number;

    *highest = version > *highest ? version : *highest;
}

static bool tells_all_changes(const struct informer *informer)
{
    return informer->followed.following == FOLLOW_CHANGES ||
           informer->followed.following == FOLLOW_INDEXED;
}

/* Without it, a write to fields that no rule reads is no change. Repair reads it live. */
static void drop_version(json_object *object)
{
    if (doc_object_at(object, "metadata") != NULL) {
        json_object_object_del(doc_at(object, "metadata"), "resourceVersion");
    }
}

static void note_activity(struct informer *informer, const json_object *object)
{
    AUTO_LOCK(&informer->lock);
    informer->changed_us = clock_now_us();
    informer->stalls_at_ms = clock_now_ms() + STALLED_MS;
    raise_version(&informer->watched_version, object, 0);
}

static bool visit(void *context, json_object *object)
{
    struct informer *informer = context;
    enum following following = informer->followed.following;
    AUTO_FREE char *key = key_print_of(object);
    bool is_kept = false;

    note_activity(informer, object);
    if (!nodes_hold(key) && !tells_all_changes(informer)) {
        drop_version(object);
    }
    if (following == FOLLOW_CHANGES) {
        store_remove(informer->store, key);
    } else {
        is_kept = store_put(informer->store, object,
                            following == FOLLOW_WHOLE    ? KEEP_WHOLE
                            : following == FOLLOW_COPIES ? KEEP_NOTHING
                                                         : KEEP_OUTLINE);
    }
    if (!is_kept && tells_all_changes(informer)) {
        changes_note(informer->changes, key, doc_string_at(object, "metadata", "resourceVersion"));
    }
    return !informer->stopping;
}

static bool visit_deleted(void *context, json_object *object)
{
    struct informer *informer = context;
    AUTO_FREE char *key = key_print_of(object);

    note_activity(informer, object);
    store_remove(informer->store, key);
    changes_note(informer->changes, key, NULL);
    return true;
}

static bool visit_none(void *context, json_object *object)
{
    (void)context, (void)object;
    return false;
}

/* Needs the lock. `why` is NULL if it works. */
static void set_failure(struct informer *informer, bool is_forbidden, const char *why)
{
    struct watch_state *state = &informer->state;
    const char *if_unread = informer->followed.if_unread;

    if (why != NULL) {
        error_write(&informer->why, "%s", why);
    }
    if (why == NULL && state->is_failing) {
        log_info("watching again", "collection", informer->key);
    } else if (why != NULL && (!state->is_failing || is_forbidden > state->is_forbidden)) {
        AUTO_FREE char *message =
            if_unread != NULL && !state->is_readable
                ? text_format("%s not %s", is_forbidden ? "may" : "could", if_unread)
                : NULL;

        log_warn(text_or(message, "cannot watch"), "collection", informer->key, "cause", why);
    }
    state->is_failing = why != NULL;
    state->is_forbidden = is_forbidden;
    state->is_starting = false;
}

/* Needs the lock. What a list that began then did not report is gone. */
static void end_list(struct informer *informer, int64_t began_us, bool is_served)
{
    informer->changed_us = clock_now_us();
    informer->state.listed_us = began_us;
    informer->state.is_readable = true;
    informer->state.is_served = is_served;
    store_remove_older(informer->store, &informer->followed.collection,
                       informer->followed.following == FOLLOW_CHANGES ? INT64_MAX : began_us);
}

/* Of a list or a watch. `listed_us` is when it began if it was a whole list, or else 0. */
static void note_outcome(struct informer *informer, enum kube_status status, int64_t listed_us,
                         const struct error *err)
{
    AUTO_LOCK(&informer->lock);
    struct watch_state before = informer->state;
    bool was_listed = status == KUBE_OK && listed_us != 0;

    if (informer->stopping || status == KUBE_GONE) {
        return;
    }
    if (was_listed) {
        end_list(informer, listed_us, true);
    } else if (status == KUBE_NO_SUCH_KIND) {
        end_list(informer, clock_now_us(), false);
        /* Should the kind come back, the first live read that finds an object follows it again. */
        informer->stopping = informer->retires = informer->followed.following == FOLLOW_COPIES;
    } else if (status == KUBE_FORBIDDEN) {
        informer->state.is_readable = false;
        informer->state.is_served = true;
    }
    set_failure(informer, status == KUBE_FORBIDDEN,
                status == KUBE_OK || status == KUBE_NO_SUCH_KIND ? NULL : err->message);
    if (before.is_readable != informer->state.is_readable ||
        before.is_forbidden != informer->state.is_forbidden ||
        (was_listed && tells_all_changes(informer))) {
        changes_note(informer->changes, informer->key, NULL);
    }
}

static void forget_versions(struct informer *informer)
{
    AUTO_LOCK(&informer->lock);
    informer->watched_version = 0;
    informer->read_version = 0;
}

/* Lists all if the watch has nowhere to go on from. Otherwise it only finds out whether it works
 * again, of which a quiet watch gives no sign, by a list that is sure to be short. */
static enum kube_status catch_up(struct informer *informer)
{
    struct kube_list list = informer->followed.list;
    bool is_whole = informer->resource_version.size == 0;
    int64_t began_us = clock_now_us();
    struct error err;

    if (is_whole) {
        forget_versions(informer);
    } else {
        list.field_selector = text_or(list.field_selector, "metadata.name=.");
    }
    list.visit = list.metadata_only ? visit_none : visit;
    enum kube_status status = kube_list(&informer->client, &informer->followed.collection, &list,
                                        is_whole ? &informer->resource_version : NULL, &err);
    note_outcome(informer, status, is_whole ? began_us : 0, &err);
    informer->complete_at_ms = status == KUBE_OK && is_whole ? began_us / 1000 : 0;
    return status;
}

static enum kube_status watch(struct informer *informer)
{
    const struct kube_list *list = &informer->followed.list;
    int64_t ends_ms = clock_now_ms() + list->watch_seconds * INT64_C(1000);
    struct error err;
    enum kube_status status = kube_watch(&informer->client, &informer->followed.collection, list,
                                         &informer->resource_version, &err);
    bool ran_its_time = status == KUBE_OK && list->watch_seconds > 0 && clock_now_ms() >= ends_ms;

    informer->complete_at_ms = ran_its_time ? ends_ms : 0;
    note_outcome(informer, status, 0, &err);
    return status;
}

static void pause_for(struct informer *informer, int64_t pause_ms)
{
    int64_t until_ms = clock_now_ms() + pause_ms;
    int64_t hurried_ms = clock_earlier(until_ms, clock_now_ms() + HURRIED_PAUSE_MS);

    AUTO_LOCK(&informer->lock);
    while (!informer->stopping && clock_condition_wait(&informer->wake, &informer->lock,
                                                       informer->hurried ? hurried_ms : until_ms)) {
    }
    informer->hurried = false;
}

static void *run(void *argument)
{
    struct informer *informer = argument;
    enum kube_status status = KUBE_FAILED;
    int64_t pause_ms = 0;

    while (!informer->stopping) {
        int64_t started_ms = clock_now_ms();

        if (status == KUBE_OK && informer->resource_version.size > 0) {
            status = watch(informer);
        } else {
            status = catch_up(informer);
            status = status == KUBE_OK ? watch(informer) : status;
        }
        if (status != KUBE_OK && status != KUBE_FAILED) {
            text_truncate(&informer->resource_version, 0);
        }
        bool was_healthy = pause_ms == 0 || clock_now_ms() - started_ms > HEALTHY_WATCH_MS;
        bool was_refused = status == KUBE_NO_SUCH_KIND || status == KUBE_FORBIDDEN;
        pause_ms = clock_earlier(was_healthy ? FIRST_PAUSE_MS : pause_ms * 2,
                                 was_refused ? LONGEST_REFUSED_MS : LONGEST_RETRY_MS);
        if (informer->complete_at_ms == 0) {
            pause_for(informer, pause_ms);
        }
    }
    AUTO_LOCK(&informer->lock);
    informer->complete_at_ms = 0;
    if (informer->retires) {
        end_list(informer, clock_now_us(), false);
        informer->state.has_ended = true;
        changes_note(informer->changes, informer->key, NULL);
    }
    return NULL;
}

static bool is_running(void *context, size_t buffered_bytes, struct error *why)
{
    (void)buffered_bytes;
    return !((const struct informer *)context)->stopping || error_set(why, "it was stopped");
}

struct informer *informer_start(const struct kube_client *client, struct store *store,
                                struct changes *changes, const struct followed *followed)
{
    struct informer *informer = memory_new(sizeof *informer);
    struct object_key *ref = &informer->followed.collection;
    struct kube_list *list = &informer->followed.list;
    const char **parts[] = {&ref->group, &ref->version, &ref->kind, &ref->namespace,
                            &list->field_selector};
    const char *name = followed->collection.name;
    AUTO_FREE char *by_name = name != NULL ? text_format("metadata.name=%s", name) : NULL;

    *informer = (struct informer){
        *client,
        store,
        changes,
        *followed,
        key_print(&followed->collection),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .state = {.is_followed = true, followed->following, .is_starting = followed->is_awaited},
        .why = {"it has not been listed yet"},
        .stalls_at_ms = clock_now_ms() + STALLED_MS};
    informer->client.gate = (struct kube_gate){is_running, informer};
    ref->name = NULL;
    list->field_selector = by_name;
    list->metadata_only = followed->following == FOLLOW_CHANGES;
    list->shape = list->metadata_only ? only_identity : list->shape;
    list->visit = visit;
    list->visit_deleted = visit_deleted;
    list->context = informer;
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        *parts[i] = informer->strings[i] = text_copy(*parts[i]);
    }
    clock_condition_init(&informer->wake);
    thread_start(&informer->thread, run, informer);
    return informer;
}

void informer_stop(struct informer *informer, bool retires)
{
    AUTO_LOCK(&informer->lock);
    informer->stopping = true;
    informer->retires = retires;
    pthread_cond_signal(&informer->wake);
}

void informer_free(struct informer *informer)
{
    informer_stop(informer, false);
    pthread_join(informer->thread, NULL);
    pthread_cond_destroy(&informer->wake);
    for (size_t i = 0; i < ARRAY_LEN(informer->strings); i++) {
        free(informer->strings[i]);
    }
    free(informer->key);
    text_done(&informer->resource_version);
    free(informer);
}

/* Needs the lock. */
static bool is_current(const struct informer *informer)
{
    int64_t complete_at_ms = informer->complete_at_ms;
    int seconds = informer->followed.list.watch_seconds;

    return seconds > 0 && complete_at_ms != 0 &&
           informer->watched_version >= informer->read_version &&
           clock_now_ms() - complete_at_ms < seconds * 1000 + OVERDUE_WATCH_MS;
}

struct watch_state informer_state(struct informer *informer, struct error *why)
{
    struct watch_state *state = &informer->state;

    AUTO_LOCK(&informer->lock);
    /* The informer's thread is the one that waits, so whoever asks has to notice. */
    if (state->is_starting && clock_now_ms() >= informer->stalls_at_ms) {
        set_failure(informer, false, "the list has stalled");
    }
    if (why != NULL && !state->is_readable) {
        *why = informer->why;
    }
    if (why != NULL && (state->is_failing || !state->is_served)) {
        informer->hurried = true;
        pthread_cond_signal(&informer->wake);
    }
    state->is_coming = !state->is_readable && !state->is_forbidden;
    state->is_current = is_current(informer);
    return *state;
}

void informer_keep(struct informer *informer, struct object_key key, json_object *object,
                   int64_t read_us)
{
    enum following following = informer->followed.following;

    AUTO_LOCK(&informer->lock);
    bool will_tell = tells_all_changes(informer) && informer->state.is_readable;
    if (informer->state.has_ended ||
        !text_equal(informer->followed.collection.version, key.version)) {
        return;
    }
    if (following == FOLLOW_COPIES && object != NULL) {
        raise_version(&informer->read_version, object, UINT64_MAX);
        will_tell = is_current(informer);
    }
    /* As the watch would have put it: a query does not say whether its kind has namespaces. */
    if (!tells_all_changes(informer)) {
        key.namespace = object_namespace(object);
        drop_version(object);
    } else if (following == FOLLOW_INDEXED && object != NULL) {
        doc_set_string(object, "apiVersion", key.version);
        doc_set_string(object, "kind", key.kind);
    }
    store_put_copy(informer->store, &key, object, read_us,
                   will_tell && informer->changed_us < read_us);
}
