#include "certs/certificates.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/thread.h"
#include "base/ticker.h"
#include "kube/cache.h"
#include "kube/informer.h"

enum {
    MOST_STEPS_IN_A_CHECK = 12,
    REPEAT_ERROR_MS = 60 * 1000,
    WATCH_SECONDS = 30, /* a watch that dies silently is believed for about this long */
};

struct certificates {
    struct certificates_options options;
    json_object *hosts; /* a copy, since a tree stays on one thread */
    struct ticker *ticker;
    struct cache *cache; /* so that the objects need not be read again while none changes */
    struct changes changes;
    bool is_done; /* the last check left nothing to do, or to wait for */

    /* Waits are timed in memory. A restart only makes them longer, and no clocks must agree. */
    json_object *last_seen;
    int64_t unchanged_since_ms;
    struct text last_bundle;
    bool was_registered;
    bool was_missing[STORE_OBJECTS];
    int64_t quiet_until_ms;

    atomic_bool stopping;
    atomic_bool ready;
    _Atomic time_t expiry[STORE_OBJECTS];
    atomic_uint_fast64_t rotations[STORE_OBJECTS];
    atomic_uint_fast64_t bundle_updates;
    atomic_uint_fast64_t errors;
};

static bool has_settled(struct certificates *certificates, const struct certificate_store *store)
{
    if (certificates->last_seen == NULL || !doc_equal(certificates->last_seen, store->decoded)) {
        json_object_put(certificates->last_seen);
        certificates->last_seen = doc_share(store->decoded);
        certificates->unchanged_since_ms = clock_now_ms();
    }
    return clock_now_ms() - certificates->unchanged_since_ms >=
           certificates->options.propagation_wait_ms;
}

/* Once both configurations go, the garbage collector removes the Secrets. Making those again would
 * leave them behind after an uninstall. */
static bool is_being_uninstalled(struct certificates *certificates,
                                 const struct certificate_store *store)
{
    bool registered = false;

    for (size_t i = STORE_MUTATING; i <= STORE_VALIDATING; i++) {
        bool missing = store->objects[i] == NULL;

        if (missing && !certificates->was_missing[i]) {
            log_warn("a webhook configuration is missing", "type", store_roles[i], "name",
                     store->names->of[i]);
        }
        certificates->was_missing[i] = missing;
        registered |= !missing;
    }
    certificates->was_registered |= registered;
    return certificates->was_registered && !registered;
}

static void record(struct certificates *certificates, const struct rotation_plan *plan)
{
    static const char *const messages[] = {
        [ROTATION_NEW_CA] = "issued a CA",
        [ROTATION_RETAIN] = "kept trust in a previous CA",
        [ROTATION_PUBLISH] = "published the CA bundle",
        [ROTATION_REISSUE] = "issued a serving certificate",
        [ROTATION_DROP] = "dropped the previous CA",
    };

    certificates->rotations[STORE_CA] += plan->step == ROTATION_NEW_CA;
    certificates->rotations[STORE_SERVING] += plan->step == ROTATION_REISSUE;
    certificates->bundle_updates += plan->step == ROTATION_PUBLISH;
    log_info(messages[plan->step], "reason", plan->reason);
}

static enum kube_status take_step(struct certificates *certificates, bool *finished,
                                  struct error *err)
{
    const struct certificates_options *options = &certificates->options;
    AUTO(store_done)
    struct certificate_store store = {.client = certificates->cache->client,
                                      .names = &options->names,
                                      .deadline_ms = kube_deadline_ms()};

    if (!store_read(&store, err)) {
        return KUBE_FAILED;
    }
    struct rotation_state state = store_state(store.decoded);
    time_t now = time(NULL);
    state.settled = has_settled(certificates, &store);
    state.last_bundle = certificates->last_bundle.data;
    AUTO_PLAN struct rotation_plan plan = rotation_next(&options->policy, &state, now);
    certificates->expiry[STORE_CA] = plan.ca_expiry;
    certificates->expiry[STORE_SERVING] = plan.leaf_expiry;
    if (is_being_uninstalled(certificates, &store)) {
        *finished = true;
        return KUBE_OK;
    }
    enum kube_status status = store_take_step(&store, &options->policy, &plan, now, err);
    bool at_rest = plan.step == ROTATION_DONE || plan.step == ROTATION_WAIT;
    if (at_rest) {
        text_truncate(&certificates->last_bundle, 0);
        text_append(&certificates->last_bundle, plan.trusted.data);
    } else if (status == KUBE_OK) {
        record(certificates, &plan);
    }
    certificates->is_done = plan.step == ROTATION_DONE && status == KUBE_OK;
    /* A failure to set the owners must not restart a wait, and so hold up a rotation. */
    *finished = at_rest && status != KUBE_CONFLICT;
    return status;
}

static void report(struct certificates *certificates, const struct error *err)
{
    certificates->errors++;
    if (clock_now_ms() >= certificates->quiet_until_ms) {
        log_error("cannot keep the certificates fresh", "error", err->message);
        certificates->quiet_until_ms = clock_now_ms() + REPEAT_ERROR_MS;
    }
}

/* Even with no news, time alone can make a certificate due. */
static bool has_work(struct certificates *certificates)
{
    AUTO(table_done) struct table news = changes_take(&certificates->changes, 0);

    if (table_count(&news) > 0 || cache_health(certificates->cache).current < STORE_OBJECTS ||
        !certificates->is_done) {
        return true;
    }
    struct rotation_state state = store_state(certificates->last_seen);
    state.settled = true;
    state.last_bundle = certificates->last_bundle.data;
    AUTO_PLAN struct rotation_plan plan =
        rotation_next(&certificates->options.policy, &state, time(NULL));

    return plan.step != ROTATION_DONE;
}

static void check(void *context)
{
    struct certificates *certificates = context;
    struct error err = {""};
    enum kube_status status = KUBE_OK;
    bool finished = false;

    if (!has_work(certificates)) {
        return;
    }
    certificates->is_done = false;
    for (int steps = 0; !finished && (status == KUBE_OK || status == KUBE_CONFLICT); steps++) {
        if (certificates->stopping) {
            return;
        }
        if (steps == MOST_STEPS_IN_A_CHECK) {
            error_write(&err, "something else keeps changing the Secrets or the caBundle");
            status = KUBE_FAILED;
        } else {
            status = take_step(certificates, &finished, &err);
        }
    }
    if (finished) {
        certificates->ready = true;
    } else {
        /* What kept us from the API server may have kept the servers from it too. */
        json_object_put(STEAL(certificates->last_seen));
    }
    if (status == KUBE_OK) {
        certificates->quiet_until_ms = 0;
    } else {
        report(certificates, &err);
    }
}

struct certificates *certificates_start(struct kube_client *client,
                                        const struct certificates_options *options)
{
    struct certificates *certificates = memory_new(sizeof *certificates);

    certificates->options = *options;
    certificates->options.policy.hosts = certificates->hosts = doc_copy(options->policy.hosts);
    changes_init(&certificates->changes);
    certificates->cache =
        cache_new(client, (struct store_options){.changes = &certificates->changes});
    for (enum store_object i = 0; i < STORE_OBJECTS; i++) {
        cache_follow(certificates->cache,
                     &(struct followed){store_ref(&options->names, i), FOLLOW_CHANGES,
                                        .list.watch_seconds = WATCH_SECONDS});
    }
    certificates->ticker =
        thread_check(ticker_start(check, certificates, options->check_interval_ms));
    return certificates;
}

void certificates_stop(struct certificates *certificates)
{
    if (certificates != NULL) {
        certificates->stopping = true;
        ticker_free(STEAL(certificates->ticker));
        cache_stop(certificates->cache);
    }
}

void certificates_free(struct certificates *certificates)
{
    if (certificates != NULL) {
        cache_free(certificates->cache);
        changes_done(&certificates->changes);
        json_object_put(certificates->hosts);
        json_object_put(certificates->last_seen);
        text_done(&certificates->last_bundle);
        free(certificates);
    }
}

bool certificates_ready(const struct certificates *certificates)
{
    return certificates->ready;
}

void certificates_write_metrics(const struct certificates *certificates, struct text *out)
{
    struct metric expiry = metrics_describe(out, "holdfast_certificate_expiry_timestamp_seconds",
                                            "gauge", "When the stored certificate expires.");
    for (size_t i = STORE_SERVING; i <= STORE_CA; i++) {
        time_t date = certificates->expiry[i];

        if (date != 0) {
            metrics_sample(expiry, LABELS("certificate", store_roles[i]), (double)date);
        }
    }
    struct metric rotations = metrics_describe(out, "holdfast_certificate_rotations_total",
                                               "counter", "Certificates issued.");
    for (size_t i = STORE_SERVING; i <= STORE_CA; i++) {
        metrics_sample(rotations, LABELS("certificate", store_roles[i]),
                       (double)certificates->rotations[i]);
    }
    metrics_single(out, "holdfast_certificate_bundle_updates_total", "counter",
                   "Times that the caBundle was written.", (double)certificates->bundle_updates);
    metrics_single(out, "holdfast_certificate_errors_total", "counter",
                   "Checks of the certificates that failed.", (double)certificates->errors);
}
