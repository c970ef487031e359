/* Chooses a proxy as kubectl does. libcurl's own reading of the variables differs in most details.
 */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

/* Start from {0}, which is a direct connection. */
struct proxy {
    char *url;
    char *login; /* USER:PASSWORD, apart so that no error of libcurl's shows it; or NULL */
};

/* For a server whose host is as in its URL. `configured` is a kubeconfig's proxy-url, or NULL for
 * what the environment says. Call proxy_done whatever this returns. */
bool proxy_choose(const char *configured, const char *scheme, const char *host, const char *port,
                  struct proxy *out, struct error *err);
void proxy_done(struct proxy *proxy);

void proxy_configure(const struct proxy *proxy, CURL *curl);
