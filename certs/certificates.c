#include "certs/certificates.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/ticker.h"
#include "kube/informer.h"

enum {
    STEP_TIMEOUT_MS = 10 * 1000,
    MOST_STEPS_IN_A_CHECK = 12,
    REPEAT_ERROR_MS = 60 * 1000,
    WATCH_SECONDS = 30, /* a watch that dies silently is believed for about this long */
};

struct certificates {
    struct kube_client *client;
    struct certificates_options options;
    json_object *hosts; /* a copy, since a tree stays on one thread */
    struct ticker *ticker;
    /* So that the objects need not be read again while none changes. */
    struct informer *informers[STORE_OBJECTS];
    atomic_bool has_news;
    bool is_done; /* the last check left nothing to do, or to wait for */

    /* Waits are timed in memory. A restart only makes them longer, and no clocks must agree. */
    json_object *last_seen;
    int64_t unchanged_since_ms;
    struct text last_bundle;
    bool was_registered;
    bool was_missing[STORE_CONFIGURATIONS];
    int64_t quiet_until_ms;

    atomic_bool stopping;
    atomic_bool ready;
    _Atomic time_t expiry[STORE_SECRETS];
    atomic_uint_fast64_t rotations[STORE_SECRETS];
    atomic_uint_fast64_t bundle_updates;
    atomic_uint_fast64_t errors;
};

static bool has_settled(struct certificates *certificates, const struct store *store)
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
static bool is_being_uninstalled(struct certificates *certificates, const struct store *store)
{
    bool registered = false;

    for (size_t i = 0; i < STORE_CONFIGURATIONS; i++) {
        bool missing = store->configurations[i] == NULL;

        if (missing && !certificates->was_missing[i]) {
            log_warn("a webhook configuration is missing", "type",
                     i == 0 ? "mutating" : "validating", "name", store->names->configuration);
        }
        certificates->was_missing[i] = missing;
        registered |= !missing;
    }
    certificates->was_registered |= registered;
    return certificates->was_registered && !registered;
}

static enum kube_status carry_out(const struct rotation_policy *policy, const struct store *store,
                                  const struct rotation_plan *plan, time_t now, struct error *err)
{
    struct rotation_state state = store_state(store);
    AUTO_ISSUED struct issued ca = {0};
    AUTO_ISSUED struct issued leaf = {0};

    switch (plan->step) {
    case ROTATION_NEW_CA:
        return issue_ca(now, policy->ca_lifetime_s, &ca, err)
                   ? store_write_ca(store, &ca, plan->trusted.data, err)
                   : KUBE_FAILED;
    case ROTATION_RETAIN:
        return store_write_ca(store, NULL, plan->trusted.data, err);
    case ROTATION_PUBLISH:
        return store_publish(store, plan->trusted.data, err);
    case ROTATION_REISSUE:
        text_append(&ca.certificate, state.ca);
        text_append(&ca.key, state.ca_key);
        return issue_leaf(&ca, policy->hosts, now, policy->leaf_lifetime_s, &leaf, err)
                   ? store_write_leaf(store, &leaf, state.ca, err)
                   : KUBE_FAILED;
    case ROTATION_DROP:
        return store_write_ca(store, NULL, NULL, err);
    case ROTATION_DONE:
    case ROTATION_WAIT:
        break;
    }
    return store_set_owners(store, err);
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
    struct store store = {.client = certificates->client,
                          .names = &options->names,
                          .deadline_ms = clock_now_ms() + STEP_TIMEOUT_MS};

    if (!store_read(&store, err)) {
        return KUBE_FAILED;
    }
    struct rotation_state state = store_state(&store);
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
    enum kube_status status = carry_out(&options->policy, &store, &plan, now, err);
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

static void note_change(void *context, json_object *object, bool deleted)
{
    (void)object, (void)deleted;
    ((struct certificates *)context)->has_news = true;
}

static void note_state(void *context, enum informer_state state, const char *why)
{
    (void)state, (void)why;
    ((struct certificates *)context)->has_news = true;
}

static void start_watching(struct certificates *certificates)
{
    static const struct shape version[] = {{"resourceVersion", NULL}, {0}};
    static const struct shape shape[] = {{"metadata", version}, {0}};

    for (size_t i = 0; i < STORE_OBJECTS; i++) {
        certificates->informers[i] = informer_start(&(struct informer_options){
            .client = certificates->client,
            .ref = store_ref(&(struct store){.names = &certificates->options.names}, i),
            .shape = shape,
            .changes_only = true,
            .changed = note_change,
            .moved = note_state,
            .context = certificates,
            .watch_seconds = WATCH_SECONDS,
        });
    }
}

/* Even with no news, time alone can make a certificate due. */
static bool has_work(struct certificates *certificates)
{
    bool may_have_changed = atomic_exchange(&certificates->has_news, false);

    for (size_t i = 0; i < STORE_OBJECTS; i++) {
        may_have_changed |= !informer_is_current(certificates->informers[i]);
    }
    if (may_have_changed || !certificates->is_done) {
        return true;
    }
    struct rotation_state state = store_state(&(struct store){.decoded = certificates->last_seen});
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

bool certificates_start(struct kube_client *client, const struct certificates_options *options,
                        struct certificates **out, struct error *err)
{
    AUTO(certificates_cleanup) struct certificates *certificates = memory_new(sizeof *certificates);

    certificates->client = client;
    certificates->options = *options;
    certificates->options.policy.hosts = certificates->hosts = doc_copy(options->policy.hosts);
    start_watching(certificates);
    if (!ticker_start(check, certificates, options->check_interval_ms, &certificates->ticker,
                      err)) {
        return false;
    }
    *out = STEAL(certificates);
    return true;
}

void certificates_stop(struct certificates *certificates)
{
    if (certificates != NULL) {
        certificates->stopping = true;
        ticker_free(STEAL(certificates->ticker));
        for (size_t i = 0; i < STORE_OBJECTS; i++) {
            informer_stop(certificates->informers[i]);
        }
    }
}

void certificates_free(struct certificates *certificates)
{
    if (certificates != NULL) {
        certificates_stop(certificates);
        kube_client_cancel(certificates->client);
        for (size_t i = 0; i < STORE_OBJECTS; i++) {
            informer_free(certificates->informers[i]);
        }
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
    static const char expiry[] = "holdfast_certificate_expiry_timestamp_seconds";
    static const char rotations[] = "holdfast_certificate_rotations_total";

    metrics_describe(out, expiry, "gauge", "When the stored certificate expires.");
    for (size_t i = 0; i < STORE_SECRETS; i++) {
        time_t date = certificates->expiry[i];

        if (date != 0) {
            metrics_sample(out, expiry, LABELS("certificate", store_roles[i]), (double)date);
        }
    }
    metrics_describe(out, rotations, "counter", "Certificates issued.");
    for (size_t i = 0; i < STORE_SECRETS; i++) {
        metrics_sample(out, rotations, LABELS("certificate", store_roles[i]),
                       (double)certificates->rotations[i]);
    }
    metrics_single(out, "holdfast_certificate_bundle_updates_total", "counter",
                   "Times that the caBundle was written.", (double)certificates->bundle_updates);
    metrics_single(out, "holdfast_certificate_errors_total", "counter",
                   "Checks of the certificates that failed.", (double)certificates->errors);
}
