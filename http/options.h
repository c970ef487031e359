/* How a listener is set up. */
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
