/* What a listener's handlers see of HTTP. */
#pragma once

#include <stdint.h>

#include "base/text.h"

struct http_request {
    const char *body;
    size_t size;
    int64_t arrived_us;
    const char *timeout; /* the query parameter, or NULL */
};

struct http_reply {
    unsigned status;
    const char *content_type;
    struct text body;
};

/* Work that has to wait for something, and so finishes on another thread. */
struct http_job {
    size_t held_bytes;
    /* Fills in the reply and frees the job. Without may_wait there is no room to wait. */
    void (*finish)(struct http_job *job, bool may_wait, struct http_reply *reply);
};

/* A POST route takes JSON, and a client certificate where one is required. */
struct route {
    const char *method;
    const char *path;
    /* Runs on the listener's thread, and must not block. Fills in the reply, or returns a job. */
    struct http_job *(*handle)(const struct route *route, const struct http_request *request,
                               struct http_reply *reply);
    void *context;
    unsigned variant; /* which of the routes that have the same handler it is */
};

/* One line of plain text. */
void http_reply_text(struct http_reply *reply, unsigned status, const char *format, ...)
    PRINTF_LIKE(3, 4);
