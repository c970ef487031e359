#include "base/base64.h"

#include <gnutls/gnutls.h>
#include <string.h>

static gnutls_datum_t datum_of(const char *string)
{
    return (gnutls_datum_t){(unsigned char *)string, (unsigned)strlen(string)};
}

bool base64_decode(const char *encoded, struct text *out)
{
    gnutls_datum_t input = datum_of(text_or(encoded, ""));
    gnutls_datum_t plain = {0};

    text_truncate(out, 0);
    /* GnuTLS stops at a '-' without a word, which would make PEM decode to nothing. */
    if (input.size > 0 &&
        (strchr(encoded, '-') != NULL || gnutls_base64_decode2(&input, &plain) < 0)) {
        return false;
    }
    text_append_bytes(out, (const char *)plain.data, plain.size);
    gnutls_free(plain.data);
    return true;
}

void base64_encode(const char *plain, struct text *out)
{
    gnutls_datum_t input = datum_of(text_or(plain, ""));
    gnutls_datum_t encoded = {0};

    gnutls_base64_encode2(&input, &encoded);
    text_append_bytes(out, memory_check(encoded.data), encoded.size);
    gnutls_free(encoded.data);
}

json_object *base64_string_new(const char *plain)
{
    AUTO_TEXT struct text encoded = {0};

    base64_encode(plain, &encoded);
    return doc_string_new(encoded.data);
}
