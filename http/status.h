/* /healthz, /readyz and /metrics, and the plain HTTP port that serves them. */
#pragma once

#include "http/http.h"

/* The functions run on a listener's thread. A NULL check always passes. */
struct status {
    void *context;
    bool (*is_healthy)(void *context, struct error *why);
    bool (*is_ready)(void *context, struct error *why);
    void (*write_metrics)(void *context, struct text *out);
    struct route routes[4]; /* status_listen fills these in */
};

struct route status_health_route(struct status *status);
struct route status_ready_route(struct status *status);

/* With a NULL address it succeeds and starts nothing. The status must outlive the listener. */
bool status_listen(const char *address, struct status *status, struct http **out,
                   struct error *err);
