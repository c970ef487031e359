#include "certs/pem.h"

#include <stdlib.h>
#include <string.h>

static const char begin_marker[] = "-----BEGIN ";

struct reader {
    const char *text;
    const char *at;
    gnutls_datum_t block;
    char label[64];
};

void pem_certificates_done(struct pem_certificates *certificates)
{
    for (size_t i = 0; i < certificates->count; i++) {
        gnutls_x509_crt_deinit(certificates->items[i]);
    }
    free(certificates->items);
    *certificates = (struct pem_certificates){0};
}

void pem_pair_done(struct pem_pair *pair)
{
    pem_certificates_done(&pair->chain);
    gnutls_x509_privkey_deinit(pair->key);
}

void pem_datum_done(gnutls_datum_t *datum)
{
    gnutls_free(datum->data);
}

bool pem_succeeded(int result, struct error *err)
{
    return result >= 0 || error_set(err, "%s", gnutls_strerror(result));
}

/* A block runs up to the next one, so that a missing END line cannot swallow its neighbour. */
static bool next_block(struct reader *reader)
{
    const char *start = strstr(reader->at, begin_marker);

    if (start == NULL) {
        return false;
    }
    const char *label = start + strlen(begin_marker);
    const char *next = strstr(label, begin_marker);
    size_t label_size = strcspn(label, "-\r\n");

    label_size = label_size < sizeof reader->label ? label_size : sizeof reader->label - 1;
    memcpy(reader->label, label, label_size);
    reader->label[label_size] = '\0';
    reader->at = next != NULL ? next : label + strlen(label);
    reader->block = (gnutls_datum_t){(unsigned char *)start, (unsigned)(reader->at - start)};
    return true;
}

static bool block_holds(const struct reader *reader, const char *part)
{
    return memmem(reader->block.data, reader->block.size, part, strlen(part)) != NULL;
}

static bool refuse_block(const struct reader *reader, const char *cause, struct error *err)
{
    size_t line = text_line_number(reader->text, (const char *)reader->block.data);

    return error_set(err, "line %zu: cannot read the %s that starts here: %s", line, reader->label,
                     block_holds(reader, "-----END ") ? cause : "it has no END line");
}

static bool refuse_text(const struct reader *reader, const char *wanted, struct error *err)
{
    if (reader->label[0] != '\0') {
        return error_set(err, "holds no %s, but a block of type %s", wanted, reader->label);
    }
    return error_set(err, "holds no %s: %s", wanted,
                     reader->text[0] == '\0' ? "it is empty"
                                             : "it is not PEM, which has a -----BEGIN line");
}

bool pem_read_certificates(const char *text, struct pem_certificates *out, struct error *err)
{
    AUTO_CERTIFICATES struct pem_certificates found = {0};
    struct reader reader = {.text = text_or(text, ""), .at = text_or(text, "")};

    while (next_block(&reader)) {
        gnutls_x509_crt_t certificate = NULL;

        if (!text_equal(reader.label, "CERTIFICATE")) {
            continue;
        }
        if (!pem_succeeded(gnutls_x509_crt_init(&certificate), err)) {
            return false;
        }
        found.items = memory_grow(found.items, found.count, sizeof *found.items);
        found.items[found.count++] = certificate;
        int result = gnutls_x509_crt_import(certificate, &reader.block, GNUTLS_X509_FMT_PEM);
        if (result < 0) {
            return refuse_block(&reader, gnutls_strerror(result), err);
        }
    }
    if (found.count == 0) {
        return refuse_text(&reader, "certificate", err);
    }
    *out = found;
    found = (struct pem_certificates){0};
    return true;
}

static bool read_key(const char *text, gnutls_x509_privkey_t *key, struct error *err)
{
    struct reader reader = {.text = text_or(text, ""), .at = text_or(text, "")};

    do {
        if (!next_block(&reader)) {
            return refuse_text(&reader, "private key", err);
        }
    } while (!text_ends_with(reader.label, "PRIVATE KEY"));
    if (text_starts_with(reader.label, "ENCRYPTED") || block_holds(&reader, "4,ENCRYPTED")) {
        return refuse_block(&reader, "it needs a passphrase; give the key without one", err);
    }
    if (!pem_succeeded(gnutls_x509_privkey_init(key), err)) {
        return false;
    }
    int result = gnutls_x509_privkey_import(*key, &reader.block, GNUTLS_X509_FMT_PEM);
    return result >= 0 || refuse_block(&reader, gnutls_strerror(result), err);
}

static bool check_pair(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key, struct error *err)
{
    unsigned char wanted[64];
    unsigned char found[64];
    size_t wanted_size = sizeof wanted;
    size_t found_size = sizeof found;

    if (!pem_succeeded(gnutls_x509_crt_get_key_id(certificate, 0, wanted, &wanted_size), err) ||
        !pem_succeeded(gnutls_x509_privkey_get_key_id(key, 0, found, &found_size), err)) {
        return false;
    }
    return (wanted_size == found_size && memcmp(wanted, found, found_size) == 0) ||
           error_set(err, "the key does not belong to the first certificate");
}

bool pem_read_pair(const char *chain, const char *chain_name, const char *key, const char *key_name,
                   struct pem_pair *out, struct error *err)
{
    AUTO_PAIR struct pem_pair pair = {0};

    if (!pem_read_certificates(chain, &pair.chain, err)) {
        return error_wrap(err, "%s", chain_name);
    }
    if (!read_key(key, &pair.key, err)) {
        return error_wrap(err, "%s", key_name);
    }
    if (!check_pair(pair.chain.items[0], pair.key, err)) {
        return error_wrap(err, "%s and %s", key_name, chain_name);
    }
    *out = pair;
    pair = (struct pem_pair){0};
    return true;
}

time_t pem_expiry(const struct pem_certificates *chain)
{
    return chain->count > 0 ? gnutls_x509_crt_get_expiration_time(chain->items[0]) : 0;
}

void pem_append_certificate(struct text *out, gnutls_x509_crt_t certificate)
{
    AUTO_DATUM gnutls_datum_t pem = {0};

    /* Writing out what has been parsed can only run out of memory. */
    gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &pem);
    text_append_bytes(out, memory_check(pem.data), pem.size);
}
