#include "kube/endpoint.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

static void url_cleanup(CURLU **url)
{
    curl_url_cleanup(*url);
}

/* NULL if the URL has no such part. */
static char *part_new(CURLU *url, CURLUPart part, unsigned flags)
{
    char *found = NULL;

    curl_url_get(url, part, &found, flags);
    char *copy = text_copy(found);
    curl_free(found);
    return copy;
}

/* libcurl verifies the name in the URL, so that becomes the wanted one, and is sent elsewhere. */
static bool rename_server(struct endpoint *endpoint, CURLU *url, const char *host, const char *port,
                          struct error *err)
{
    const char *name = endpoint->settings->tls_server_name;
    AUTO_FREE char *route = text_format("::%s:%s", host, port);
    AUTO_FREE char *literal = text_format(strchr(name, ':') != NULL ? "[%s]" : "%s", name);

    endpoint->connect_to = memory_check(curl_slist_append(NULL, route));
    endpoint->host_header = text_format("Host: %s:%s", host, port);
    return (strpbrk(name, "/?#@ ") == NULL && settings_fits_header(name) &&
            curl_url_set(url, CURLUPART_HOST, literal, 0) == CURLUE_OK) ||
           error_set(err, "tls-server-name \"%s\" is not a host name", name);
}

bool endpoint_init(struct endpoint *endpoint, const struct settings *settings, struct error *err)
{
    AUTO(url_cleanup) CURLU *url = memory_check(curl_url());
    bool parsed = curl_url_set(url, CURLUPART_URL, settings->server, 0) == CURLUE_OK;
    AUTO_FREE char *scheme = part_new(url, CURLUPART_SCHEME, 0);
    AUTO_FREE char *host = part_new(url, CURLUPART_HOST, 0);
    AUTO_FREE char *port = part_new(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);

    endpoint->settings = settings;
    if (!parsed || (!text_equal(scheme, "https") && !text_equal(scheme, "http")) ||
        strpbrk(settings->server, "?#") != NULL) {
        return error_set(err, "server is not a URL such as https://host:6443");
    }
    if ((settings->tls_server_name != NULL && !rename_server(endpoint, url, host, port, err)) ||
        !proxy_choose(settings->proxy_url, scheme, host, port, &endpoint->proxy, err)) {
        return false;
    }
    endpoint->base_url = memory_check(part_new(url, CURLUPART_URL, 0));
    if (text_ends_with(endpoint->base_url, "/")) {
        endpoint->base_url[strlen(endpoint->base_url) - 1] = '\0';
    }
    return true;
}

void endpoint_done(struct endpoint *endpoint)
{
    free(endpoint->base_url);
    free(endpoint->host_header);
    proxy_done(&endpoint->proxy);
    curl_slist_free_all(endpoint->connect_to);
}

bool endpoint_is_given_up(const struct endpoint *endpoint)
{
    const struct kube_patience *patience = endpoint->settings->options.patience;

    return endpoint->is_cancelled ||
           (patience != NULL && (*patience->is_interrupted || clock_now_ms() >= patience->ends_ms));
}

void endpoint_configure(const struct endpoint *endpoint, CURL *curl)
{
    const struct settings *settings = endpoint->settings;
    const char *trusted = settings->insecure ? NULL : text_or(getenv("SSL_CERT_FILE"), NULL);
    const char *authority = text_or(settings->authority.path, trusted);

    if (authority != NULL || settings->insecure) {
        /* Unless both are replaced, libcurl also loads and trusts the system's CAs. */
        curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, settings->insecure ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, settings->insecure ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(curl, CURLOPT_SSLCERT, settings->certificate.path);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, settings->key.path);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, endpoint->connect_to);
    curl_easy_setopt(curl, CURLOPT_USERPWD, settings->basic_login);
    proxy_configure(&endpoint->proxy, curl);
    /* kubectl holds an HTTPS proxy to the cluster's settings. */
    if (authority != NULL) {
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, authority);
    }
    curl_easy_setopt(curl, CURLOPT_PROXY_SSL_VERIFYPEER, settings->insecure ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY_SSL_VERIFYHOST, settings->insecure ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise a stuck DNS lookup is waited for, past the deadline. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
}
