/* One libcurl handle, and so one connection, for one thread at a time. */
#pragma once

#include "kube/auth/exec.h"
#include "kube/endpoint.h"

/* The API server stores objects of up to 3 MiB, and escaping can make their JSON larger. */
#define RESPONSE_LIMIT (16 * MIB)

struct request {
    const char *method; /* NULL for GET */
    const char *path;   /* escaped, with its query; or a whole URL */
    const char *accept; /* NULL for JSON */
    const char *content_type;
    const char *body;
    int64_t deadline_ms;
    size_t most_bytes;      /* 0 for RESPONSE_LIMIT */
    bool is_progress;       /* its answer renews the settings' patience */
    bool follows_redirects; /* never one of the API server's */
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

struct connection {
    const struct endpoint *endpoint;
    uint64_t generation; /* of the login that it was made with */
    CURL *curl;
    struct curl_slist *headers;
    struct pem_file certificate;
    struct pem_file key;
    char problem[CURL_ERROR_SIZE];
};

/* Borrows the endpoint, and contacts nothing yet. NULL if it fails. */
struct connection *connection_new(const struct endpoint *endpoint, const struct login *login,
                                  struct error *err);
void connection_free(struct connection *connection);
DEFINE_CLEANUP(connection)

/* Takes a response that holds nothing. True if there is an answer, whatever its code. */
bool connection_exchange(struct connection *connection, const struct request *request,
                         struct response *response, struct error *err);
