#include "controller/loop.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "controller/inspect.h"
#include "controller/repair/gate.h"
#include "policy/evaluate.h"
#include "state/digest_key.h"

enum {
    SYNC_DELAY_MS = 500,       /* so that changes which come together are written together */
    BUSY_SYNC_DELAY_MS = 5000, /* the same, while the queue has work */
    BUSY_SYNC_SHARE = 8,       /* plus this many times as long as the last one took */
    LONGEST_SYNC_DELAY_MS = 30000,
    STATE_RETRY_MS = 5000,
    NODES_POLL_MS = 20,
    RETIRE_INTERVAL_MS = 5000,
    STOP_WAIT_S = 3
};

struct loop {
    struct controller_context context;
    struct table shard_indexes; /* the keys of the state's ConfigMaps, to a size_t each */
    int64_t sync_ms;
    int64_t sync_took_ms;
    int64_t gate_ms;
    int64_t retire_ms;
    pthread_t thread;
    atomic_bool stopping;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void note_state_trouble(struct loop *loop, const struct error *err)
{
    if (atomic_exchange(&loop->context.metrics.state_failing, err != NULL) != (err != NULL) &&
        !loop->stopping) {
        log_at(err != NULL ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO,
               err != NULL ? "cannot use the state" : "the state works again", "cause",
               err != NULL ? err->message : NULL);
    }
}

/* Someone may delete or edit its ConfigMaps, and another controller may write them. */
static void watch_state(struct loop *loop)
{
    for (size_t i = 0; i < STATE_SHARDS && !loop->stopping; i++) {
        AUTO_FREE char *name = state_shard_name(&loop->context.state, i);
        struct lookup_key key = {"", "v1", "ConfigMap", loop->context.state.namespace,
                                 .name = name};
        AUTO_FREE char *text = lookup_key_print(&key);
        size_t *index = memory_new(sizeof *index);

        *index = i;
        table_put(&loop->shard_indexes, text, index);
        cache_expect(loop->context.cache, &key, true);
    }
}

/* Without it, every finding would be announced again, and repairs would go uncounted. */
static void load_state(struct loop *loop)
{
    struct controller_context *context = &loop->context;
    struct error err;

    while (!loop->stopping &&
           !(state_load(&context->state, &err) &&
             (context->config->secret_namespaces.count == 0 ||
              digest_key_load(&context->state, true, &context->secret_key, &err)))) {
        AUTO(table_done) struct table ignored = {0};

        note_state_trouble(loop, &err);
        cache_take_changes(context->cache, clock_now_ms() + STATE_RETRY_MS, &ignored);
    }
    note_state_trouble(loop, NULL);
}

/* Otherwise each DaemonSet would be judged twice, first as if the nodes were unknown. */
static void await_nodes(struct loop *loop)
{
    while (!loop->stopping && cluster_watch_is_starting(loop->context.sources.watch)) {
        AUTO(table_done) struct table ignored = {0};

        cache_take_changes(loop->context.cache, clock_now_ms() + NODES_POLL_MS, &ignored);
    }
}

static void follow_kinds(struct loop *loop)
{
    const struct config *config = loop->context.config;

    for (const struct kind *kind = kinds; kind->name != NULL && !loop->stopping; kind++) {
        if (kind_is(kind, KIND_WORKLOAD) || rules_for(config, kind, STAGE_AUDIT) != 0) {
            cache_follow(
                loop->context.cache,
                &(struct lookup_key){.group = kind->group, .version = "v1", .kind = kind->name},
                fields_of_audit(config->fields, kind));
        }
    }
}

/* A kind's first list has ended: find what was deleted while we were away. */
static void queue_recorded(struct controller_context *context, const struct kind *kind)
{
    AUTO_FREE char *prefix = text_format("%s/%s/", kind->group, kind->name);
    AUTO(table_done) struct table keys = {0};

    state_list(&context->state, prefix, &keys);
    TABLE_EACH (row, &keys) {
        queue_add(&context->queue, row.key, clock_now_ms());
    }
}

static void note_change(struct loop *loop, const char *key)
{
    struct controller_context *context = &loop->context;
    AUTO_FREE char *text = text_copy(key);
    struct lookup_key parts = lookup_key_split(text);
    const struct kind *kind = kind_find(parts.group, parts.kind);
    const size_t *shard_index = table_get(&loop->shard_indexes, key);

    if (shard_index != NULL) {
        AUTO_FREE char *version = cache_expected_version(context->cache, &parts, true);

        state_note_version(&context->state, *shard_index, version);
    } else if (kind != NULL && text_is_empty(parts.name)) {
        queue_recorded(context, kind);
    } else if (kind != NULL) {
        /* The first list of RBAC objects goes ahead of the workloads, which wait on the API server.
         * They are quick, get their baselines sooner, and free their memory for the rest. */
        bool goes_first = kind_is(kind, KIND_RBAC) && !cache_has_settled(context->cache, &parts);

        queue_add(&context->queue, key, goes_first ? 0 : clock_now_ms());
    }
    table_remove(&context->told_kinds, key);
    sources_note_change(&context->sources, key, &context->queue, clock_now_ms());
    if (report_upkeep_note_change(&context->reports, key, &context->queue, clock_now_ms())) {
        TABLE_EACH (row, &context->statuses) {
            queue_add(&context->queue, row.key, clock_now_ms());
        }
    }
}

static void wake_node_readers(struct controller_context *context)
{
    struct sources *sources = &context->sources;

    if (clock_now_ms() >= node_readers_next_ms(&sources->node_readers)) {
        node_readers_wake(&sources->node_readers, &sources->readers,
                          cluster_watch_nodes(sources->watch), &context->queue, clock_now_ms());
    }
}

static void retire_unread_kinds(struct loop *loop)
{
    if (clock_now_ms() >= loop->retire_ms) {
        cache_retire_unread(loop->context.cache, &loop->context.sources.readers.by_source);
        loop->retire_ms = clock_now_ms() + RETIRE_INTERVAL_MS;
    }
}

static void queue_superseded(struct controller_context *context)
{
    TABLE_EACH (row, &context->state.superseded) {
        AUTO_FREE char *text = text_copy(row.key);
        struct lookup_key parts = lookup_key_split(text);

        if (!text_is_empty(parts.name) && kind_find(parts.group, parts.kind) != NULL &&
            cache_follows(context->cache, &parts)) {
            table_put(&context->lost_records, row.key, NULL);
            queue_add(&context->queue, row.key, clock_now_ms());
        }
    }
    table_done(&context->state.superseded);
}

static void sync_state(struct loop *loop)
{
    struct controller_context *context = &loop->context;
    int64_t now_ms = clock_now_ms();
    bool busy = queue_next_ms(&context->queue) <= now_ms;
    int64_t busy_delay_ms =
        earlier(BUSY_SYNC_DELAY_MS + BUSY_SYNC_SHARE * loop->sync_took_ms, LONGEST_SYNC_DELAY_MS);
    struct error err;

    if (state_is_synced(&context->state)) {
        loop->sync_ms = NEVER;
        note_state_trouble(loop, NULL);
    } else if (loop->sync_ms == NEVER && !loop->stopping) {
        loop->sync_ms = now_ms + SYNC_DELAY_MS;
    } else if (loop->stopping || now_ms >= loop->sync_ms + (busy ? busy_delay_ms : 0)) {
        bool works = state_sync(&context->state, &err);

        loop->sync_took_ms = works ? clock_now_ms() - now_ms : 0;
        note_state_trouble(loop, works ? NULL : &err);
        loop->sync_ms = state_is_synced(&context->state)
                            ? NEVER
                            : clock_now_ms() + (works ? SYNC_DELAY_MS : STATE_RETRY_MS);
    }
    queue_superseded(context);
}

/* The repair that has waited longest for an open gate, or else the queue's first key; or NULL. */
static char *next_key(struct controller_context *context)
{
    char *waiter = gate_next_waiter(context);

    return waiter != NULL ? waiter : queue_pop(&context->queue, clock_now_ms());
}

static void *run(void *argument)
{
    struct loop *loop = argument;
    struct controller_context *context = &loop->context;
    bool idle = false;

    load_state(loop);
    await_nodes(loop);
    watch_state(loop);
    follow_kinds(loop);
    context->watched_since = time(NULL);
    while (!loop->stopping) {
        int64_t work_ms = earlier(queue_next_ms(&context->queue),
                                  node_readers_next_ms(&context->sources.node_readers));
        int64_t wake_ms =
            earlier(earlier(work_ms, loop->sync_ms), earlier(loop->gate_ms, loop->retire_ms));
        AUTO(table_done) struct table changed = {0};

        cache_take_changes(context->cache, idle ? wake_ms : 0, &changed);
        TABLE_EACH (row, &changed) {
            note_change(loop, row.key);
        }
        wake_node_readers(context);
        retire_unread_kinds(loop);
        sync_state(loop);
        if (clock_now_ms() >= loop->gate_ms || (loop->gate_ms == NEVER && !gate_is_idle(context))) {
            loop->gate_ms = gate_check(context);
        }
        AUTO_FREE char *key = loop->stopping ? NULL : next_key(context);
        idle = key == NULL;
        if (key != NULL) {
            inspect(context, key);
        }
    }
    sync_state(loop);
    return NULL;
}

static void note_watched_change(void *cache, const char *key)
{
    cache_note_change(cache, key);
}

struct loop *loop_start(const struct loop_options *options)
{
    struct loop *loop = memory_new(sizeof *loop);
    struct controller_context *context = &loop->context;

    context->config = options->config;
    context->client = options->client;
    context->cache = cache_new(options->client);
    context->sources = (struct sources){
        .client = context->client, .cache = context->cache, .state = &context->state};
    context->sources.watch = cluster_watch_start(&(struct cluster_watch_options){
        options->client, config_reads_namespace_labels(options->config), note_watched_change,
        context->cache});
    context->reports.cache = context->cache;
    namespace_counts_init(&context->metrics.by_namespace);
    context->statuses.free_value = object_status_free;
    state_init(&context->state, options->client, options->namespace, options->state_name);
    loop->shard_indexes.free_value = free;
    loop->sync_ms = NEVER;
    loop->gate_ms = NEVER;
    memory_check(pthread_create(&loop->thread, NULL, run, loop) == 0 ? loop : NULL);
    return loop;
}

void loop_free(struct loop *loop)
{
    if (loop == NULL) {
        return;
    }
    struct controller_context *context = &loop->context;
    struct timespec patience = {.tv_sec = time(NULL) + STOP_WAIT_S};

    loop->stopping = true;
    cache_wake(context->cache);
    bool stopped = pthread_timedjoin_np(loop->thread, NULL, &patience) == 0;
    cluster_watch_stop(context->sources.watch);
    cache_cancel(context->cache);
    if (!stopped) {
        pthread_join(loop->thread, NULL);
    }
    cluster_watch_free(context->sources.watch);
    cache_free(context->cache);
    sources_done(&context->sources);
    report_upkeep_done(&context->reports);
    namespace_counts_done(&context->metrics.by_namespace);
    queue_done(&context->queue);
    state_done(&context->state);
    table_done(&context->statuses);
    table_done(&context->gate_waiters);
    table_done(&context->lost_records);
    table_done(&context->told_kinds);
    free(context->secret_key);
    table_done(&loop->shard_indexes);
    free(loop);
}

void loop_write_metrics(struct loop *loop, struct text *out)
{
    controller_metrics_write(&loop->context.metrics, loop->context.config,
                             cache_health(loop->context.cache), out);
}
