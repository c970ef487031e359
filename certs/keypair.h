/* The certificate and key that a server presents. Any thread may replace them while others
 * handshake; connections that are already open carry on. */
#pragma once

#include <gnutls/abstract.h>
#include <time.h>

#include "base/error.h"

/* Parses both, checks that they belong together, and only then swaps. Errors call the two texts by
 * their names. An expired certificate loads unless the one in use is current: callers compare
 * keypair_expiry(). */
bool keypair_load(const char *chain_pem, const char *chain_name, const char *key_pem,
                  const char *key_name, struct error *err);

/* When the leaf expires, or 0 while none is loaded. */
time_t keypair_expiry(void);

void keypair_unload(void);

/* The GnuTLS callback that hands the current pair to a handshake. */
gnutls_certificate_retrieve_function3 keypair_retrieve;
