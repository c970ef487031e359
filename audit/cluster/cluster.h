/* One read-only audit of a cluster. */
#pragma once

#include "report/report.h"
#include "state/state.h"

struct cluster_audit {
    const struct config *config;
    struct kube_client *client;
    const char *namespace;     /* NULL for all, and then for cluster-scoped objects too */
    const char *kubectl;       /* for fix commands */
    int64_t timeout_ms;        /* for each request */
    const struct state *state; /* the controller's, or an empty one */
    const char *secret_key;    /* its key for digests of Secrets, or NULL */
    bool plans;
    /* Unless NULL, it gets each workload and owner, and no finding is reported. */
    void (*visit)(void *context, const struct subject *subject);
    void *context;
};

/* Whether the API server answers at all. Ask this first. */
bool cluster_reach(struct kube_client *client, int64_t timeout_ms, struct error *err);

/* A kind that cannot be listed becomes an unknown finding and an error in the report. Fails only if
 * a named namespace does not exist. */
bool cluster_audit_run(const struct cluster_audit *audit, struct report *report, struct error *err);
