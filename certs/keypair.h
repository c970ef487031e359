/* The certificate and key that a server presents. A thread of its own keeps them fresh, from two
 * files or from a Secret, while others handshake; connections that are already open carry on. A
 * pair that is missing, broken or half written leaves the old one in use. So does one that has
 * expired, unless the old one has too: callers compare keypair_expiry(). */
#pragma once

#include <gnutls/abstract.h>

#include "kube/client.h"

struct keypair_source {
    const char *chain_path;
    const char *key_path;
    const char *secret; /* NAMESPACE/NAME, instead of the two paths */
    struct kube_client *client;
    int64_t refresh_ms;
};

/* Borrows what the source points to. Files must hold a good pair now; a Secret is waited for. */
bool keypair_start(const struct keypair_source *source, struct error *err);

/* Also unloads the pair. */
void keypair_stop(void);

/* When the leaf expires, or 0 while none is loaded. */
time_t keypair_expiry(void);

/* The GnuTLS callback that hands the current pair to a handshake. */
gnutls_certificate_retrieve_function3 keypair_retrieve;
