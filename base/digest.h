/* Short SHA-256 digests, to notice that something changed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct digest {
    char hex[33];
};

struct digest digest_of(const char *text);

/* HMAC, for text that must not be guessable from its digest. */
struct digest digest_keyed(const char *key, const char *text);

uint64_t digest_number(const char *text);
