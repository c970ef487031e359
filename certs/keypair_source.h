/* Keeps certs/keypair.h fresh, on a thread of its own, from two files or from a Secret. A pair that
 * is missing, broken or half written leaves the old one in use. */
#pragma once

#include "kube/client.h"

struct keypair_source_options {
    const char *chain_path;
    const char *key_path;
    const char *secret; /* NAMESPACE/NAME, instead of the two paths */
    struct kube_client *client;
    int64_t refresh_ms;
};

struct keypair_source;

/* Borrows what the options point to. Files must hold a good pair now; a Secret is waited for. */
bool keypair_source_start(const struct keypair_source_options *options, struct keypair_source **out,
                          struct error *err);
void keypair_source_free(struct keypair_source *source);
DEFINE_CLEANUP(keypair_source)
