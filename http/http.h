/* An HTTP or HTTPS listener. One thread of its own serves every connection, and hands work that
 * has to wait to others. With TLS it presents the pair in certs/keypair.h. */
#pragma once

#include "http/peers.h"
#include "http/route.h"
#include "http/tls.h"

struct http_options {
    const char *address;
    const struct tls_options *tls; /* NULL for plain HTTP */
    const struct route *routes;    /* must outlive the listener */
    size_t body_limit;
    struct peer_limits limits;
};

struct http;

bool http_start(const struct http_options *options, struct http **out, struct error *err);

/* Stops accepting, finishes the requests that it has, and closes. */
void http_free(struct http *http);
DEFINE_CLEANUP(http)

/* From now on every answer asks the client to close its connection. */
void http_drain(struct http *http);

/* Any thread may call these. */
const char *http_address(const struct http *http);
bool http_is_responsive(const struct http *http);
void http_write_metrics(const struct http *http, struct text *out);
