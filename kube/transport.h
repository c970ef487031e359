/* HTTP exchanges with the API server, over a pool of connections that threads may share. Logs in
 * again after a 401, and follows no redirect. If the deadline allows, it tries again after a 429,
 * and a read also after a 5xx with Retry-After or when it was cut off. */
#pragma once

#include "kube/auth/settings.h"

/* The API server stores objects of up to 3 MiB, and escaping can make their JSON larger. */
#define TRANSPORT_RESPONSE_LIMIT (16 * MIB)

struct transport;

struct request {
    const char *method; /* NULL for GET */
    const char *path;   /* escaped, with its query */
    const char *accept; /* NULL for JSON */
    const char *content_type;
    const char *body;
    int64_t deadline_ms;
    size_t most_bytes; /* 0 for TRANSPORT_RESPONSE_LIMIT */
    bool is_progress;  /* its answer renews the settings' patience */
    /* Unless NULL, gets each line of a successful response as it arrives. False hangs up. */
    bool (*on_line)(void *context, const char *line, size_t size);
    void *context;
    struct kube_gate gate; /* may be {0} */
};

/* Start from {0}. A later exchange reuses the buffer. */
struct response {
    long code; /* 0 without an answer */
    struct text body;
    bool too_large;
    bool was_sent;
    bool was_cut_off;
    int64_t retry_after_ms; /* -1 without that header */
    bool names_object;      /* an error is about one object, and not about the route to it */
};

#define AUTO_RESPONSE AUTO(response_done)
void response_done(struct response *response);

/* Borrows the settings. */
bool transport_new(const struct settings *settings, struct transport **out, struct error *err);
void transport_free(struct transport *transport);
DEFINE_CLEANUP(transport)

/* Within a second, every exchange fails: those under way, and all later ones. */
void transport_cancel(struct transport *transport);

/* Any 404 is KUBE_NOT_FOUND: see names_object. Sets err unless the result is KUBE_OK. */
enum kube_status transport_send(struct transport *transport, const struct request *request,
                                struct response *response, struct error *err);
