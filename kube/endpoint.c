#include "kube/endpoint.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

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

static bool is_loopback(const char *host)
{
    unsigned char address[4];

    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET);
}

static char *proxy_new(const char *proxy_url, const char *host)
{
    /* Both as in kubectl: a SOCKS proxy resolves names, and loopback ignores $HTTPS_PROXY. */
    if (text_starts_with(proxy_url, "socks5:")) {
        return text_format("socks5h%s", strchr(proxy_url, ':'));
    }
    return text_copy(proxy_url == NULL && is_loopback(host) ? "" : proxy_url);
}

/* libcurl verifies the name in the URL, so that becomes the wanted one, and is sent elsewhere. */
static bool rename_server(struct endpoint *endpoint, CURLU *url, const char *host,
                          struct error *err)
{
    const char *name = endpoint->settings->tls_server_name;
    AUTO_FREE char *port = part_new(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    AUTO_FREE char *route = text_format("::%s:%s", host, port);
    AUTO_FREE char *literal = text_format(strchr(name, ':') != NULL ? "[%s]" : "%s", name);

    endpoint->connect_to = memory_check(curl_slist_append(NULL, route));
    endpoint->host_header = text_format("Host: %s:%s", host, port);
    return (strpbrk(name, "/?#@ ") == NULL && settings_fits_header(name) &&
            curl_url_set(url, CURLUPART_HOST, literal, 0) == CURLUE_OK) ||
           error_set(err, "tls-server-name \"%s\" is not a host name", name);
}

static bool locate(struct endpoint *endpoint, struct error *err)
{
    const struct settings *settings = endpoint->settings;
    AUTO(url_cleanup) CURLU *url = memory_check(curl_url());
    bool parsed = curl_url_set(url, CURLUPART_URL, settings->server, 0) == CURLUE_OK;
    AUTO_FREE char *scheme = part_new(url, CURLUPART_SCHEME, 0);
    AUTO_FREE char *host = part_new(url, CURLUPART_HOST, 0);

    if (!parsed || (!text_equal(scheme, "https") && !text_equal(scheme, "http")) ||
        strpbrk(settings->server, "?#") != NULL) {
        return error_set(err, "server \"%s\" is not a URL such as https://host:6443",
                         settings->server);
    }
    if (settings->tls_server_name != NULL && !rename_server(endpoint, url, host, err)) {
        return false;
    }
    endpoint->proxy = proxy_new(settings->proxy_url, host);
    endpoint->base_url = memory_check(part_new(url, CURLUPART_URL, 0));
    if (text_ends_with(endpoint->base_url, "/")) {
        endpoint->base_url[strlen(endpoint->base_url) - 1] = '\0';
    }
    return true;
}

static bool hold(const struct pem_source *source, struct memfile *file, struct error *err)
{
    return source->data == NULL || memfile_open(file, source->data, err);
}

bool endpoint_init(struct endpoint *endpoint, const struct settings *settings, struct error *err)
{
    endpoint->settings = settings;
    return locate(endpoint, err) && hold(&settings->authority, &endpoint->authority, err) &&
           hold(&settings->certificate, &endpoint->certificate, err) &&
           hold(&settings->key, &endpoint->key, err);
}

void endpoint_done(struct endpoint *endpoint)
{
    free(endpoint->base_url);
    free(endpoint->host_header);
    free(endpoint->proxy);
    curl_slist_free_all(endpoint->connect_to);
    memfile_done(&endpoint->authority);
    memfile_done(&endpoint->certificate);
    memfile_done(&endpoint->key);
}

void endpoint_configure(const struct endpoint *endpoint, CURL *curl)
{
    const struct settings *settings = endpoint->settings;
    const char *trusted = settings->insecure ? NULL : text_or(getenv("SSL_CERT_FILE"), NULL);
    const char *authority =
        text_or(endpoint->authority.path, text_or(settings->authority.path, trusted));

    if (authority != NULL || settings->insecure) {
        /* Unless both are replaced, libcurl also loads and trusts the system's CAs. */
        curl_easy_setopt(curl, CURLOPT_CAINFO, authority);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, settings->insecure ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, settings->insecure ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(curl, CURLOPT_SSLCERT,
                     text_or(endpoint->certificate.path, settings->certificate.path));
    curl_easy_setopt(curl, CURLOPT_SSLKEY, text_or(endpoint->key.path, settings->key.path));
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, endpoint->connect_to);
    curl_easy_setopt(curl, CURLOPT_PROXY, endpoint->proxy);
    if (settings->proxy_url != NULL) {
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    }
}
