/* The settings in the form that libcurl takes: where to connect, and whom to trust. */
#pragma once

#include <curl/curl.h>

#include "kube/auth/settings.h"
#include "kube/proxy.h"

/* Start from {0}. Threads may share one. */
struct endpoint {
    const struct settings *settings;
    char *base_url;    /* with no slash at its end */
    char *host_header; /* NULL unless the URL holds the tls-server-name */
    struct curl_slist *connect_to;
    struct proxy proxy;
    atomic_bool is_cancelled;
};

/* Borrows the settings. Call endpoint_done whatever this returns. */
bool endpoint_init(struct endpoint *endpoint, const struct settings *settings, struct error *err);
void endpoint_done(struct endpoint *endpoint);

/* Whether it is cancelled, or the patience with it has run out. */
bool endpoint_is_given_up(const struct endpoint *endpoint);

void endpoint_configure(const struct endpoint *endpoint, CURL *curl);
