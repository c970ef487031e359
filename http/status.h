/* /healthz, /readyz and /metrics, and the plain HTTP port that serves them. */
#pragma once

#include "http/http.h"

enum status_check {
    STATUS_HEALTHY,
    STATUS_READY,
};

/* The functions run on a listener's thread. */
struct status {
    void *context;
    bool (*passes)(void *context, enum status_check check, struct error *why);
    void (*write_metrics)(void *context, struct text *out);
};

struct route status_route(struct status *status, enum status_check check);

/* With a NULL address it succeeds and starts nothing. The status must outlive the listener. */
bool status_listen(const char *address, struct status *status, struct http **out,
                   struct error *err);
