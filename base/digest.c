#include "base/digest.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "base/memory.h"

enum {
    SHA256_BYTES = 32
};

static void hash(const char *key, const char *text, unsigned char out[SHA256_BYTES])
{
    int problem =
        key != NULL ? gnutls_hmac_fast(GNUTLS_MAC_SHA256, key, strlen(key), text, strlen(text), out)
                    : gnutls_hash_fast(GNUTLS_DIG_SHA256, text, strlen(text), out);

    memory_check(problem == 0 ? out : NULL);
}

struct digest digest_keyed(const char *key, const char *text)
{
    unsigned char bytes[SHA256_BYTES];
    struct digest digest = {""};

    hash(key, text, bytes);
    for (size_t i = 0; i < sizeof digest.hex - 1; i++) {
        digest.hex[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 == 0 ? 4 : 0) & 0xf];
    }
    return digest;
}

struct digest digest_of(const char *text)
{
    return digest_keyed(NULL, text);
}

uint64_t digest_number(const char *text)
{
    unsigned char bytes[SHA256_BYTES];
    uint64_t number = 0;

    hash(NULL, text, bytes);
    for (size_t i = 0; i < sizeof number; i++) {
        number = number << 8 | bytes[i];
    }
    return number;
}
