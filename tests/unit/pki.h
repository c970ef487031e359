/* A CA and a leaf for "localhost", to test with. */
#pragma once

#include "certs/issue.h"

struct pki {
    struct issued ca;
    struct issued leaf;
};

#define AUTO_PKI AUTO(pki_done)

struct pki pki_new(time_t now, int64_t ca_lifetime_s, int64_t leaf_lifetime_s);
void pki_done(struct pki *pki);
