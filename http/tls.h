/* The webhook's TLS settings, and what it asks of a client's session. */
#pragma once

#include <gnutls/abstract.h>

#include "base/error.h"

#define TLS_DEFAULT_PRIORITY                                                     \
    "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-DHE-RSA:-GROUP-DH-ALL:" \
    "-AES-128-CBC:-AES-256-CBC"

bool tls_check_priority(const char *priority, struct error *err);

bool tls_is_established(gnutls_session_t session);
bool tls_verify_client(gnutls_session_t session, struct error *err);
