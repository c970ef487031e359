#include "controller/auditor.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "controller/auditor_metrics.h"
#include "controller/dependencies.h"
#include "controller/repair/gate.h"
#include "policy/fields.h"
#include "state/digest_key.h"

enum {
    SAVE_DELAY_MS = 500,
    STATE_RETRY_MS = 5000,
    LONGEST_SLEEP_MS = 3600 * 1000,
    STOP_WAIT_S = 3
};

struct auditor {
    struct auditor_context context;
    struct table tracked;
    int64_t save_ms;
    int64_t gate_ms;
    pthread_t thread;
    atomic_bool stopping;
};

static void tracked_free(void *value)
{
    free(((struct tracked *)value)->dependencies);
    free(value);
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void note_state_trouble(struct auditor *auditor, const struct error *err)
{
    if (atomic_exchange(&auditor->context.counts.state_failing, err != NULL) != (err != NULL) &&
        !auditor->stopping) {
        log_at(err != NULL ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO,
               err != NULL ? "cannot use the state" : "the state works again", "cause",
               err != NULL ? err->message : NULL);
    }
}

/* Without it, every finding would be announced again, and repairs would go uncounted. */
static void load_state(struct auditor *auditor)
{
    struct auditor_context *context = &auditor->context;
    struct table none = {0};
    struct error err;

    while (!auditor->stopping &&
           !(state_load(&context->state, &err) &&
             (context->config->secret_namespaces.count == 0 ||
              digest_key_load(&context->state, true, &context->secret_key, &err)))) {
        note_state_trouble(auditor, &err);
        cache_take_changes(auditor->context.cache, clock_now_ms() + STATE_RETRY_MS, &none);
    }
    note_state_trouble(auditor, NULL);
}

static void save_state(struct auditor *auditor)
{
    struct error err;

    if (state_is_saved(&auditor->context.state)) {
        auditor->save_ms = NEVER;
    } else if (auditor->save_ms == NEVER && !auditor->stopping) {
        auditor->save_ms = clock_now_ms() + SAVE_DELAY_MS;
    } else if (clock_now_ms() >= auditor->save_ms || auditor->stopping) {
        bool saved = state_save(&auditor->context.state, &err);

        note_state_trouble(auditor, saved ? NULL : &err);
        auditor->save_ms = saved ? NEVER : clock_now_ms() + STATE_RETRY_MS;
    }
}

static void inspect(struct auditor *auditor, const char *key)
{
    struct tracked *tracked = table_get(&auditor->tracked, key);

    if (tracked == NULL) {
        tracked = memory_new(sizeof *tracked);
        table_put(&auditor->tracked, key, tracked);
    }
    inspection_run(&auditor->context, key, tracked);
    if (!tracked_is_needed(tracked)) {
        table_remove(&auditor->tracked, key);
    }
}

/* From the keys that changed to the objects that need a look. */
static void find_work(const struct auditor *auditor, const struct table *changed,
                      struct table *work)
{
    int64_t now_ms = clock_now_ms();
    bool may_have_dependents = false;

    TABLE_EACH (row, changed) {
        AUTO_FREE char *text = text_copy(row.key);
        struct lookup_key parts = inventory_key_split(text);
        const struct kind *kind = kind_find(parts.group, parts.kind);

        may_have_dependents |= kind == NULL || text_is_empty(parts.name);
        if (kind != NULL && !text_is_empty(parts.name)) {
            table_put(work, row.key, NULL);
        } else if (kind != NULL) {
            /* The first list has ended: find what was deleted while we were away. */
            AUTO_FREE char *prefix = text_format("%s/%s/", kind->group, kind->name);

            state_list(&auditor->context.state, prefix, work);
        }
    }
    TABLE_EACH (row, &auditor->tracked) {
        const struct tracked *tracked = row.value;

        if (tracked->due_ms <= now_ms ||
            (may_have_dependents && dependencies_changed(tracked->dependencies, changed))) {
            table_put(work, row.key, NULL);
        }
    }
}

static void advance_queue(struct auditor *auditor)
{
    if (clock_now_ms() >= auditor->gate_ms || auditor->gate_ms == NEVER) {
        auditor->gate_ms = rollout_gate_check(&auditor->context);
    }
    TABLE_EACH (row, &auditor->tracked) {
        if (auditor->gate_ms == NEVER && ((const struct tracked *)row.value)->queued &&
            !auditor->stopping) {
            AUTO_FREE char *key = text_copy(row.key);

            inspect(auditor, key);
            auditor->gate_ms = rollout_gate_check(&auditor->context);
        }
    }
}

static int64_t next_wake_ms(const struct auditor *auditor)
{
    int64_t wake_ms =
        earlier(clock_now_ms() + LONGEST_SLEEP_MS, earlier(auditor->save_ms, auditor->gate_ms));

    TABLE_EACH (row, &auditor->tracked) {
        wake_ms = earlier(wake_ms, ((const struct tracked *)row.value)->due_ms);
    }
    return wake_ms;
}

static void *run(void *argument)
{
    struct auditor *auditor = argument;

    load_state(auditor);
    for (const struct kind *kind = known_kinds; kind->name != NULL && !auditor->stopping; kind++) {
        if (kind->family != FAMILY_RBAC ||
            rules_for(auditor->context.config, kind, STAGE_AUDIT) != 0) {
            cache_follow(
                auditor->context.cache,
                &(struct lookup_key){.group = kind->group, .version = "v1", .kind = kind->name},
                fields_for_audit);
        }
    }
    while (!auditor->stopping) {
        AUTO(table_done) struct table changed = {0};
        AUTO(table_done) struct table work = {0};

        cache_take_changes(auditor->context.cache, next_wake_ms(auditor), &changed);
        dependencies_note_operators(&auditor->context, &changed);
        find_work(auditor, &changed, &work);
        TABLE_EACH (row, &work) {
            if (!auditor->stopping) {
                inspect(auditor, row.key);
            }
        }
        advance_queue(auditor);
        auditor_metrics_count(&auditor->tracked, &auditor->context.counts);
        save_state(auditor);
    }
    save_state(auditor);
    return NULL;
}

struct auditor *auditor_start(const struct auditor_options *options)
{
    struct auditor *auditor = memory_new(sizeof *auditor);

    auditor->context.config = options->config;
    auditor->context.client = options->client;
    auditor->context.cache = cache_new(options->client);
    auditor->context.opt_in_label = options->toleration_opt_in ? "holdfast.dev/toleration" : NULL;
    state_init(&auditor->context.state, options->client, options->namespace, options->state_name);
    auditor->tracked.free_value = tracked_free;
    auditor->save_ms = NEVER;
    memory_check(pthread_create(&auditor->thread, NULL, run, auditor) == 0 ? auditor : NULL);
    return auditor;
}

void auditor_free(struct auditor *auditor)
{
    if (auditor == NULL) {
        return;
    }
    struct timespec patience = {.tv_sec = time(NULL) + STOP_WAIT_S};

    auditor->stopping = true;
    cache_wake(auditor->context.cache);
    bool stopped = pthread_timedjoin_np(auditor->thread, NULL, &patience) == 0;
    cache_cancel(auditor->context.cache);
    if (!stopped) {
        pthread_join(auditor->thread, NULL);
    }
    cache_free(auditor->context.cache);
    state_done(&auditor->context.state);
    free(auditor->context.secret_key);
    json_object_put(auditor->context.operators);
    table_done(&auditor->tracked);
    free(auditor);
}

void auditor_write_metrics(struct auditor *auditor, struct text *out)
{
    auditor_metrics_write(&auditor->context.counts, cache_health(auditor->context.cache), out);
}
