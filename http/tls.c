#include "http/tls.h"

#include <gnutls/x509.h>

bool tls_check_priority(const char *priority, struct error *err)
{
    gnutls_priority_t parsed = NULL;
    const char *where = priority;
    int problem = gnutls_priority_init(&parsed, priority, &where);

    if (problem < 0) {
        return error_set(err, "not a GnuTLS priority string, at \"%s\": %s", where,
                         gnutls_strerror(problem));
    }
    gnutls_priority_deinit(parsed);
    return true;
}

bool tls_is_established(gnutls_session_t session)
{
    char *description = gnutls_session_get_desc(session);
    bool established = description != NULL;

    gnutls_free(description);
    return established;
}

bool tls_verify_client(gnutls_session_t session, struct error *err)
{
    gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID,
                                     (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    gnutls_datum_t cause = {NULL, 0};
    unsigned status = 0;

    if (gnutls_certificate_verify_peers(session, &purpose, 1, &status) < 0) {
        return error_set(err, "a client certificate is required");
    }
    if (status == 0) {
        return true;
    }
    gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &cause, 0);
    error_write(err, "the client certificate is refused: %s",
                (const char *)memory_check(cause.data));
    gnutls_free(cause.data);
    return false;
}
