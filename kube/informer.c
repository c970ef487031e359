#include "kube/informer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    FIRST_PAUSE_MS = 250,
    HURRIED_PAUSE_MS = 1000,
    LONGEST_RETRY_MS = 5000,    /* while the API server is away */
    LONGEST_REFUSED_MS = 30000, /* while it has no such kind, or says no */
    HEALTHY_WATCH_MS = 5000,
    OVERDUE_WATCH_MS = 2000,
};

struct informer {
    struct informer_options options;
    char *strings[4];
    char *field_selector; /* NULL for the whole kind */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_bool stopping;
    bool hurried;
    struct text resource_version; /* empty when a list is needed */
    bool failing;
    _Atomic int64_t complete_at_ms; /* all changes up to then have been reported; 0 if unsure */
};

static bool visit(void *context, json_object *object)
{
    struct informer *informer = context;

    if (!informer->options.changes_only) {
        informer->options.changed(informer->options.context, object, false);
    }
    return !informer->options.changes_only && !informer->stopping;
}

static void move(struct informer *informer, enum informer_state state, const char *why)
{
    if (!informer->stopping) {
        informer->options.moved(informer->options.context, state, why);
    }
}

static enum kube_status catch_up(struct informer *informer, struct error *err)
{
    const struct informer_options *options = &informer->options;
    struct kube_list list = {.field_selector = informer->field_selector,
                             .label_selector = options->label_selector,
                             .shape = options->shape,
                             .metadata_only = options->changes_only,
                             .page_items = options->page_items,
                             .may_lag = options->may_lag,
                             .visit = visit,
                             .context = informer};

    if (informer->resource_version.size == 0) {
        int64_t started_ms = clock_now_ms();

        move(informer, INFORMER_LISTING, NULL);
        enum kube_status status =
            kube_list(options->client, &options->ref, &list, &informer->resource_version, err);
        if (status == KUBE_OK) {
            informer->failing = false;
            move(informer, INFORMER_SYNCED, NULL);
            informer->complete_at_ms = started_ms;
        }
        return status;
    }
    if (!informer->failing) {
        return KUBE_OK;
    }
    /* A quiet watch gives no sign that it works, so ask for a list that is sure to be short. */
    list.field_selector = text_or(informer->field_selector, "metadata.name=.");
    enum kube_status status = kube_list(options->client, &options->ref, &list, NULL, err);
    if (status == KUBE_OK) {
        informer->failing = false;
        move(informer, INFORMER_RECOVERED, NULL);
    }
    return status;
}

static enum kube_status watch_once(struct informer *informer, struct error *err)
{
    const struct informer_options *options = &informer->options;
    struct kube_watch watch = {
        options->shape,         options->changes_only,    options->changed,       options->context,
        options->watch_seconds, informer->field_selector, options->label_selector};
    int64_t ends_ms = clock_now_ms() + options->watch_seconds * INT64_C(1000);
    enum kube_status status =
        kube_watch(options->client, &options->ref, &watch, &informer->resource_version, err);
    bool ran_its_time =
        status == KUBE_OK && options->watch_seconds > 0 && clock_now_ms() >= ends_ms;

    informer->complete_at_ms = ran_its_time ? ends_ms : 0;
    return status;
}

static enum kube_status follow(struct informer *informer)
{
    struct error err;
    enum kube_status status = catch_up(informer, &err);

    if (status == KUBE_OK) {
        status = watch_once(informer, &err);
    }
    if (status != KUBE_OK && status != KUBE_FAILED) {
        text_truncate(&informer->resource_version, 0);
    }
    if (status != KUBE_OK && status != KUBE_GONE) {
        informer->failing = true;
        move(informer,
             status == KUBE_NO_SUCH_KIND ? INFORMER_NO_KIND
             : status == KUBE_FORBIDDEN  ? INFORMER_FORBIDDEN
                                         : INFORMER_FAILING,
             err.message);
    }
    return status;
}

static void pause_for(struct informer *informer, int64_t pause_ms)
{
    int64_t started_ms = clock_now_ms();

    pthread_mutex_lock(&informer->lock);
    while (!informer->stopping) {
        bool shortened = informer->hurried && pause_ms > HURRIED_PAUSE_MS;
        int64_t until_ms = started_ms + (shortened ? HURRIED_PAUSE_MS : pause_ms);

        if (!clock_condition_wait(&informer->wake, &informer->lock, until_ms)) {
            break;
        }
    }
    informer->hurried = false;
    pthread_mutex_unlock(&informer->lock);
}

static void *run(void *argument)
{
    struct informer *informer = argument;
    int64_t pause_ms = 0;

    while (!informer->stopping) {
        int64_t started_ms = clock_now_ms();
        enum kube_status status = follow(informer);
        int64_t longest_ms = status == KUBE_NO_SUCH_KIND || status == KUBE_FORBIDDEN
                                 ? LONGEST_REFUSED_MS
                                 : LONGEST_RETRY_MS;

        pause_ms = pause_ms == 0 || clock_now_ms() - started_ms > HEALTHY_WATCH_MS ? FIRST_PAUSE_MS
                                                                                   : pause_ms * 2;
        pause_ms = pause_ms < longest_ms ? pause_ms : longest_ms;
        if (informer->complete_at_ms == 0) {
            pause_for(informer, pause_ms);
        }
    }
    informer->complete_at_ms = 0;
    informer->options.moved(informer->options.context, INFORMER_ENDED, NULL);
    return NULL;
}

static bool is_running(void *context, size_t buffered_bytes, struct error *why)
{
    (void)buffered_bytes;
    return !((const struct informer *)context)->stopping || error_set(why, "it was stopped");
}

struct informer *informer_start(const struct informer_options *options)
{
    struct informer *informer = memory_new(sizeof *informer);
    struct object_key *ref = &informer->options.ref;
    const char **parts[] = {&ref->group, &ref->version, &ref->kind, &ref->namespace};

    informer->options = *options;
    informer->options.client =
        kube_client_gated_new(options->client, (struct kube_gate){is_running, informer});
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        informer->strings[i] = text_copy(*parts[i]);
        *parts[i] = informer->strings[i];
    }
    if (ref->name != NULL) {
        informer->field_selector = text_format("metadata.name=%s", ref->name);
        ref->name = NULL;
    }
    pthread_mutex_init(&informer->lock, NULL);
    clock_condition_init(&informer->wake);
    memory_check(pthread_create(&informer->thread, NULL, run, informer) == 0 ? informer : NULL);
    return informer;
}

bool informer_is_current(const struct informer *informer)
{
    int64_t complete_at_ms = informer->complete_at_ms;

    return complete_at_ms != 0 && clock_now_ms() - complete_at_ms <
                                      informer->options.watch_seconds * 1000 + OVERDUE_WATCH_MS;
}

static void signal_with(struct informer *informer, bool stop)
{
    pthread_mutex_lock(&informer->lock);
    informer->hurried = true;
    informer->stopping = informer->stopping || stop;
    pthread_cond_signal(&informer->wake);
    pthread_mutex_unlock(&informer->lock);
}

void informer_hurry(struct informer *informer)
{
    signal_with(informer, false);
}

void informer_stop(struct informer *informer)
{
    signal_with(informer, true);
}

void informer_free(struct informer *informer)
{
    informer_stop(informer);
    pthread_join(informer->thread, NULL);
    pthread_cond_destroy(&informer->wake);
    pthread_mutex_destroy(&informer->lock);
    for (size_t i = 0; i < ARRAY_LEN(informer->strings); i++) {
        free(informer->strings[i]);
    }
    free(informer->options.client);
    free(informer->field_selector);
    text_done(&informer->resource_version);
    free(informer);
}
