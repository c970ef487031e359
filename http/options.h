/* How a listener is set up. */
#pragma once

#include "http/peers.h"
#include "http/route.h"
#include "http/tls.h"

struct http_options {
    const char *address;
    struct route routes[6]; /* the last must stay {0} */
    size_t body_limit;
    struct peer_limits limits;
    gnutls_certificate_retrieve_function3 *retrieve_keypair; /* NULL for plain HTTP */
    const char *tls_priority;
    const char *client_ca_pem; /* borrowed; NULL to ask for no client certificate */
};
