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

#define AUTO_CERTIFICATES AUTO(pem_certificates_done)
#define AUTO_KEY AUTO(pem_key_cleanup)
#define AUTO_DATUM AUTO(pem_datum_done)

void pem_certificates_done(struct pem_certificates *certificates);
void pem_key_cleanup(gnutls_x509_privkey_t *key);
void pem_datum_done(gnutls_datum_t *datum);

/* At least one certificate. Blocks of other types, and text between blocks, are skipped. */
bool pem_read_certificates(const char *text, struct pem_certificates *out, struct error *err);

/* The first private key, as PKCS #8, PKCS #1 or SEC 1. */
bool pem_read_key(const char *text, gnutls_x509_privkey_t *out, struct error *err);

bool pem_check_pair(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key, struct error *err);

void pem_append_certificate(struct text *out, gnutls_x509_crt_t certificate);

/* Turns the result of a GnuTLS call into an error. */
bool pem_succeeded(int result, struct error *err);
