#include "controller/loop.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "controller/inspect.h"
#include "controller/policy_report.h"
#include "controller/repair/gate.h"
#include "kube/cluster_watch.h"
#include "policy/evaluate.h"
#include "policy/leads.h"
#include "state/digest_key.h"

/* For owners, and for the ConfigMaps and Secrets in use, so that many readers cost one read. */
#define ROOM_BYTES (24 * MIB)

enum {
    SYNC_DELAY_MS = 500,       /* so that changes which come together are written together */
    BUSY_SYNC_DELAY_MS = 5000, /* the same, while the queue has work */
    BUSY_SYNC_SHARE = 8,       /* plus this many times as long as the last one took */
    LONGEST_SYNC_DELAY_MS = 30000,
    STATE_RETRY_MS = 5000,
    LISTS_POLL_MS = 20,
    LONGEST_LISTING_MS = 90000,
    RETIRE_INTERVAL_MS = 5000,
    STOP_WAIT_S = 3
};

struct loop {
    struct controller_context context;
    int64_t sync_ms;
    int64_t sync_took_ms;
    int64_t retire_ms;
    int64_t listing_until_ms; /* 0 once the first lists have ended; see note_first_lists */
    bool has_judged_all;
    pthread_t thread;
    atomic_bool stopping;
};

static void note_state_trouble(struct loop *loop, const struct error *err)
{
    if (atomic_exchange(&loop->context.metrics.state_failing, err != NULL) != (err != NULL) &&
        !loop->stopping) {
        log_at(err != NULL ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO,
               err != NULL ? "cannot use the state" : "the state works again", "cause",
               err != NULL ? err->message : NULL);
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
        int64_t retry_ms = clock_now_ms() + STATE_RETRY_MS;

        note_state_trouble(loop, &err);
        /* Nothing has been judged yet, so the changes that come meanwhile can be dropped. */
        while (!loop->stopping && clock_now_ms() < retry_ms) {
            struct table ignored = changes_take(&context->changes, retry_ms);

            table_done(&ignored);
        }
    }
    note_state_trouble(loop, NULL);
}

static void follow_kinds(struct controller_context *context)
{
    /* Someone may delete or edit the state's ConfigMaps, and another controller may write them. */
    cache_follow_changes(context->cache, &(struct object_key){"", "v1", "ConfigMap",
                                                              context->state.namespace, NULL});
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if (kind_is(kind, KIND_WORKLOAD) || rules_for(context->config, kind, STAGE_AUDIT) != 0) {
            cache_follow(
                context->cache,
                &(struct followed){kind_key(kind, NULL, NULL), FOLLOW_WHOLE,
                                   .list.shape = fields_of_audit(context->config->fields, kind),
                                   .list.page_items =
                                       kind_is(kind, KIND_RBAC) ? KUBE_BULK_PAGE_ITEMS : 0});
        }
    }
}

/* Of a collection, or with NULL of all owners. */
static void queue_remembered(struct controller_context *context,
                             const struct object_key *collection)
{
    AUTO(table_done) struct table keys = {0};

    state_list(&context->state, collection, &keys);
    queue_add_all(&context->queue, &keys, clock_now_ms());
}

static void note_change(struct loop *loop, const char *key, const char *version)
{
    struct controller_context *context = &loop->context;
    AUTO_FREE char *text = text_copy(key);
    struct object_key parts = key_split(text);
    const struct kind *kind = kind_find(parts.group, parts.kind);
    const char *owner = scout_note_change(&context->scout, &parts);

    if (owner != NULL) {
        queue_add(&context->queue, owner, clock_now_ms());
    } else if (kind != NULL && parts.name == NULL) {
        /* Its first list has ended: find what was deleted while we were away. */
        queue_remembered(context, &parts);
    } else if (kind != NULL) {
        /* RBAC objects need no other list, and free their memory once they have a baseline. */
        bool goes_first = kind_is(kind, KIND_RBAC) && loop->listing_until_ms != 0;

        queue_add(&context->queue, key, goes_first ? 0 : clock_now_ms());
    }
    state_note_change(&context->state, &parts, version);
    table_remove(&context->told_kinds, key);
    if (text_equal(key, STORE_NODES_KEY)) {
        node_readers_note_change(&context->node_readers, clock_now_ms());
    } else {
        readers_wake(&context->readers, key, &context->queue, clock_now_ms(), 0);
    }
    policy_report_note_change(context, &parts, version);
}

static void take_changes(struct loop *loop, int64_t deadline_ms)
{
    struct controller_context *context = &loop->context;
    AUTO(table_done) struct table changed = changes_take(&context->changes, deadline_ms);

    TABLE_EACH (row, &changed) {
        note_change(loop, row.key, row.value);
    }
    if (clock_now_ms() >= node_readers_next_ms(&context->node_readers)) {
        node_readers_wake(&context->node_readers, &context->readers,
                          cluster_watch_nodes(context->cache), clock_now_ms(), &context->queue);
    }
}

static bool is_wanted(const void *argument, const char *kind)
{
    const struct controller_context *context = argument;

    return readers_exist(&context->readers, kind) || table_has(&context->scout.sought, kind);
}

/* The watches, selections of nodes and copies of Secrets that no verdict hangs on. */
static void retire_unread(struct loop *loop)
{
    struct controller_context *context = &loop->context;
    AUTO(table_done) struct table secrets = {0};

    if (clock_now_ms() < loop->retire_ms) {
        return;
    }
    loop->retire_ms = clock_now_ms() + RETIRE_INTERVAL_MS;
    cache_retire(context->cache, is_wanted, context);
    TABLE_EACH (row, &context->node_readers.selections) {
        if (!readers_exist(&context->readers, row.key)) {
            table_remove(&context->node_readers.selections, row.key);
        }
    }
    if (context->secret_key != NULL) {
        store_keys(context->cache->store, &(struct object_key){"", .kind = "Secret"}, &secrets);
    }
    TABLE_EACH (row, &secrets) {
        if (!readers_exist(&context->readers, row.key)) {
            store_remove(context->cache->store, row.key);
        }
    }
}

static void queue_superseded(struct controller_context *context)
{
    TABLE_EACH (row, &context->state.superseded) {
        AUTO_FREE char *text = text_copy(row.key);
        struct object_key parts = key_split(text);

        if (!text_is_empty(parts.name) &&
            (kind_find(parts.group, parts.kind) != NULL || leads_group_has_owners(parts.group)) &&
            cache_state(context->cache, &parts, NULL).is_followed) {
            table_put(&context->lost_records, row.key, NULL);
            queue_add(&context->queue, row.key, clock_now_ms());
        }
    }
    table_done(&context->state.superseded);
}

static int64_t sync_due_ms(const struct loop *loop)
{
    bool is_busy = queue_next_ms(&loop->context.queue) <= clock_now_ms();
    int64_t busy_delay_ms = clock_earlier(BUSY_SYNC_DELAY_MS + BUSY_SYNC_SHARE * loop->sync_took_ms,
                                          LONGEST_SYNC_DELAY_MS);

    return loop->sync_ms != NEVER && is_busy ? loop->sync_ms + busy_delay_ms : loop->sync_ms;
}

static void sync_state(struct loop *loop)
{
    struct controller_context *context = &loop->context;
    int64_t now_ms = clock_now_ms();
    struct error err;

    if (state_is_synced(&context->state)) {
        loop->sync_ms = NEVER;
        note_state_trouble(loop, NULL);
    } else if (loop->sync_ms == NEVER && !loop->stopping) {
        loop->sync_ms = now_ms + SYNC_DELAY_MS;
    } else if (loop->stopping || now_ms >= sync_due_ms(loop)) {
        bool works = state_sync(&context->state, &err);

        loop->sync_took_ms = works ? clock_now_ms() - now_ms : 0;
        note_state_trouble(loop, works ? NULL : &err);
        /* Another controller may have taken the gate. */
        context->gate_ms = context->gate_ms != NEVER ? context->gate_ms : now_ms;
        loop->sync_ms = state_is_synced(&context->state)
                            ? NEVER
                            : clock_now_ms() + (works ? SYNC_DELAY_MS : STATE_RETRY_MS);
    }
    queue_superseded(context);
}

static struct cache_health health_of(struct loop *loop)
{
    struct cache_health health = cache_health(loop->context.cache);

    /* A kind of child that may not be listed is done without, but one that fails holds owners up.
     */
    health.failing += cache_health(loop->context.scout.children).failing;
    return health;
}

/* A workload that is judged while the first lists come in is judged again after each, and reads its
 * ConfigMaps one by one. So it waits, unless a list fails or hangs. */
static void note_first_lists(struct loop *loop)
{
    struct controller_context *context = &loop->context;

    if (cache_health(context->cache).starting > 0) {
        return;
    }
    bool are_listed = cache_coming_kind(context->cache, ~0U) == NULL && context->scout.is_settled &&
                      context->scout.has_children == context->scout.wants_children;
    if (loop->listing_until_ms != 0) {
        context->watched_since = time(NULL);
        if (are_listed || clock_now_ms() >= loop->listing_until_ms || health_of(loop).failing > 0) {
            loop->listing_until_ms = 0;
        }
    }
    if (are_listed && queue_next_ms(&context->queue) > clock_now_ms()) {
        loop->has_judged_all = true;
        log_info("has judged every object");
    }
}

/* The repair that has waited longest for an open gate, or else the queue's first key; or NULL. */
static char *next_key(struct loop *loop)
{
    char *waiter = gate_next_waiter(&loop->context);

    return waiter != NULL
               ? waiter
               : queue_pop(&loop->context.queue, loop->listing_until_ms != 0 ? 0 : clock_now_ms());
}

static void *run(void *argument)
{
    struct loop *loop = argument;
    struct controller_context *context = &loop->context;
    bool idle = false;

    load_state(loop);
    follow_kinds(context);
    queue_remembered(context, NULL);
    context->watched_since = time(NULL);
    loop->listing_until_ms = clock_now_ms() + LONGEST_LISTING_MS;
    while (!loop->stopping) {
        int64_t queue_ms = loop->listing_until_ms != 0 ? clock_now_ms() + LISTS_POLL_MS
                                                       : queue_next_ms(&context->queue);
        int64_t work_ms = clock_earlier(queue_ms, node_readers_next_ms(&context->node_readers));
        int64_t wake_ms = clock_earlier(clock_earlier(work_ms, sync_due_ms(loop)),
                                        clock_earlier(context->gate_ms, loop->retire_ms));

        take_changes(loop, idle ? clock_earlier(wake_ms, context->scout.next_ms) : 0);
        if (!loop->stopping) {
            scout_survey(&context->scout);
        }
        retire_unread(loop);
        sync_state(loop);
        if (clock_now_ms() >= context->gate_ms) {
            context->gate_ms = gate_check(context);
        }
        AUTO_FREE char *key = loop->stopping ? NULL : next_key(loop);
        idle = key == NULL;
        if (key != NULL) {
            inspect(context, key);
        } else if (!loop->has_judged_all) {
            note_first_lists(loop);
        }
    }
    sync_state(loop);
    return NULL;
}

struct loop *loop_start(const struct config *config, struct kube_client *client,
                        const char *namespace, const char *state_name)
{
    struct loop *loop = memory_new(sizeof *loop);
    struct controller_context *context = &loop->context;

    context->config = config;
    context->client = client;
    changes_init(&context->changes);
    context->cache = cache_new(context->client,
                               (struct store_options){scout_terms_new, config, &context->changes,
                                                      .room_bytes = ROOM_BYTES});
    context->scout = scout_over(context->cache);
    context->reports = (struct table){.free_value = free};
    cluster_watch_start(context->cache, config_reads_namespace_labels(config));
    context->metrics = (struct controller_metrics)CONTROLLER_METRICS_INIT;
    context->statuses.free_value = object_status_free;
    state_init(&context->state, client, namespace, state_name);
    loop->sync_ms = NEVER;
    thread_start(&loop->thread, run, loop);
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
    changes_note(&context->changes, STORE_NODES_KEY, NULL); /* any change wakes it */
    bool stopped = pthread_timedjoin_np(loop->thread, NULL, &patience) == 0;
    cache_stop(context->scout.children);
    cache_stop(context->cache);
    kube_client_cancel(context->client);
    if (!stopped) {
        pthread_join(loop->thread, NULL);
    }
    scout_done(&context->scout);
    cache_free(context->cache);
    changes_done(&context->changes);
    readers_done(&context->readers);
    node_readers_done(&context->node_readers);
    table_done(&context->reports);
    table_done(&context->metrics.by_namespace);
    queue_done(&context->queue);
    state_done(&context->state);
    table_done(&context->statuses);
    table_done(&context->gate_waiters);
    table_done(&context->lost_records);
    table_done(&context->told_kinds);
    free(context->secret_key);
    free(loop);
}

void loop_write_metrics(struct loop *loop, struct text *out)
{
    controller_metrics_write(&loop->context.metrics, loop->context.config, health_of(loop), out);
}
