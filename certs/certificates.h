/* Keeps the webhook's certificates working, on a thread of its own: reads the cluster, takes the
 * step that certs/rotation.h names, and repeats. */
#pragma once

#include "certs/store.h"

struct certificates_options {
    struct store_names names;
    struct rotation_policy policy;
    int64_t check_interval_ms;
    int64_t propagation_wait_ms;
};

struct certificates;

/* Borrows the client and the names until certificates_free. */
struct certificates *certificates_start(struct kube_client *client,
                                        const struct certificates_options *options);

/* Call both. The first waits for a check that is under way, and the second cancels the client. */
void certificates_stop(struct certificates *certificates);
void certificates_free(struct certificates *certificates);

/* These two may be called from any thread. Ready: one check has gone through. */
bool certificates_ready(const struct certificates *certificates);
void certificates_write_metrics(const struct certificates *certificates, struct text *out);
