/* The flags and the set-up of the commands that go through a cluster. */
#pragma once

#include "audit/cluster/cluster.h"
#include "cli/common.h"
#include "cli/installed.h"

// clang-format off
#define FLAG_NAMESPACE \
    {"namespace", "NAME", "Read only this namespace, and nothing cluster-scoped.", .letter = 'n'}
#define FLAG_REQUEST_TIMEOUT \
    {"request-timeout", "DURATION", "For each request, retries included.", .fallback = "60s"}
#define CLUSTER_FLAGS \
    {"all-namespaces", NULL, "Read the whole cluster, as by default.", .letter = 'A'}, \
    {"state-namespace", "NS", .help = "Where Holdfast runs, if it is not found unaided."}, \
    FLAG_STATE_NAME, \
    FLAG_CONFIG, \
    FLAG_KUBECONFIG, \
    FLAG_REQUEST_TIMEOUT
// clang-format on

/* Sets the audit's client and timeout, and waits for a first answer. The options need only what the
 * flags do not say. The caller frees the client, whatever this returns. */
bool sweep_connect(const struct arguments *arguments, struct kube_options options,
                   int64_t most_wait_ms, struct cluster_audit *audit, struct error *err);

/* Runs a connected audit, of which the caller has set the config and what it wants of it. It
 * and the report then borrow from `installed`, which starts from {0}. */
bool sweep_cluster(const struct arguments *arguments, struct cluster_audit *audit,
                   struct installed *installed, struct report *report, struct error *err);

/* "kubectl", with a flag for each of these that is not NULL. */
char *sweep_kubectl_new(const char *kubeconfig, const char *context);
