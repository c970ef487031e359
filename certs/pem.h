/* Certificates and keys from PEM text. Errors start with "line N: " where a line can be told. */
#pragma once

#include <gnutls/x509.h>

#include "base/error.h"
#include "base/text.h"

#define PEM_FILE_LIMIT MIB

/* Start from {0}. */
struct pem_certificates {
    gnutls_x509_crt_t *items;
    size_t count;
};

struct pem_pair {
    struct pem_certificates chain;
    gnutls_x509_privkey_t key;
};

#define AUTO_CERTIFICATES AUTO(pem_certificates_done)
#define AUTO_PAIR AUTO(pem_pair_done)
#define AUTO_DATUM AUTO(pem_datum_done)

void pem_certificates_done(struct pem_certificates *certificates);
void pem_pair_done(struct pem_pair *pair);
void pem_datum_done(gnutls_datum_t *datum);

/* At least one certificate. Blocks of other types, and text between blocks, are skipped. */
bool pem_read_certificates(const char *text, struct pem_certificates *out, struct error *err);

/* Those, and the key of the first: the first private key in its text, as PKCS #8, PKCS #1 or SEC 1.
 * Errors call the two texts by their names. */
bool pem_read_pair(const char *chain, const char *chain_name, const char *key, const char *key_name,
                   struct pem_pair *out, struct error *err);

/* Of the first, or 0 if there is none. */
time_t pem_expiry(const struct pem_certificates *chain);

void pem_append_certificate(struct text *out, gnutls_x509_crt_t certificate);

/* Turns the result of a GnuTLS call into an error. */
bool pem_succeeded(int result, struct error *err);
