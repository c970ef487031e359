#include "kube/proxy.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "kube/url.h"

/* An IPv4 address stands in its IPv6 form, so that both spellings are one. */
struct address {
    unsigned char bytes[16];
    bool is_v4;
};

static bool address_parse(const char *text, struct address *out)
{
    static const unsigned char v4_prefix[12] = {[10] = 0xff, 0xff};

    memcpy(out->bytes, v4_prefix, sizeof v4_prefix);
    bool is_address = inet_pton(AF_INET, text, out->bytes + sizeof v4_prefix) == 1 ||
                      inet_pton(AF_INET6, text, out->bytes) == 1;
    out->is_v4 = memcmp(out->bytes, v4_prefix, sizeof v4_prefix) == 0;
    return is_address;
}

/* The network is an address, or a range such as 10.0.0.0/8. */
static bool network_holds(const char *network, const struct address *address)
{
    const char *slash = network + strcspn(network, "/");
    AUTO_FREE char *first = text_format("%.*s", (int)(slash - network), network);
    unsigned long bits = 128;
    struct address start;

    if (*slash == '/') {
        char *end = NULL;

        bits = strtoul(slash + 1, &end, 10) + (strchr(first, ':') == NULL ? 96 : 0);
        if (!isdigit((unsigned char)slash[1]) || *end != '\0' || bits > 128) {
            return false;
        }
    }
    if (!address_parse(first, &start) || start.is_v4 != address->is_v4) {
        return false;
    }
    for (unsigned long bit = 0; bit < bits; bit++) {
        if (((start.bytes[bit / 8] ^ address->bytes[bit / 8]) & (0x80 >> bit % 8)) != 0) {
            return false;
        }
    }
    return true;
}

/* With a dot or *. in front it covers only the names below it. */
static bool domain_holds(const char *domain, const char *host)
{
    domain += text_starts_with(domain, "*.");
    if (domain[0] == '\0' || strlen(domain) > strlen(host)) {
        return false;
    }
    const char *tail = host + strlen(host) - strlen(domain);
    return strcasecmp(tail, domain) == 0 && (tail == host || domain[0] == '.' || tail[-1] == '.');
}

/* One entry of NO_PROXY, which it takes apart. `address` is NULL for a host that is a name. */
static bool entry_covers(char *entry, const char *host, const struct address *address,
                         const char *port)
{
    char *colon = strrchr(entry, ':');
    bool has_brackets = entry[0] == '[' && colon != NULL && colon[-1] == ']';

    if (text_equal(entry, "*")) {
        return true;
    }
    if (has_brackets || (colon != NULL && colon == strchr(entry, ':'))) {
        if (!text_equal(text_or(colon + 1, port), port)) {
            return false;
        }
        *(has_brackets ? colon - 1 : colon) = '\0';
        entry += has_brackets;
    }
    return address != NULL ? network_holds(entry, address) : domain_holds(entry, host);
}

static const char *variable(const char *upper_case, const char *lower_case)
{
    return text_or(getenv(upper_case), text_or(getenv(lower_case), NULL));
}

static bool is_exempt(const char *host, const char *port)
{
    AUTO_FREE char *list = text_copy(variable("NO_PROXY", "no_proxy"));
    AUTO_FREE char *bare =
        text_format("%.*s", (int)strcspn(host + (*host == '['), "]"), host + (*host == '['));
    struct address address;
    bool is_address = address_parse(bare, &address);

    if (is_address ? network_holds("127.0.0.0/8", &address) || network_holds("::1", &address)
                   : text_equal(host, "localhost")) {
        return true;
    }
    for (char *rest = list; rest != NULL;) {
        char *entry = strsep(&rest, ",");

        entry += strspn(entry, " \t\r\n");
        for (char *end = entry + strlen(entry); end > entry && isspace((unsigned char)end[-1]);) {
            *--end = '\0';
        }
        if (entry_covers(entry, host, is_address ? &address : NULL, port)) {
            return true;
        }
    }
    return false;
}

static bool parse(const char *given, struct proxy *out)
{
    const char *divider = strstr(given, "://");
    /* A SOCKS proxy resolves the names, and any scheme that Go does not know means HTTP. */
    const char *scheme = divider == NULL                        ? "http"
                         : strncasecmp(given, "socks5", 6) == 0 ? "socks5h"
                         : strncasecmp(given, "https:", 6) == 0 ? "https"
                                                                : "http";
    AUTO_FREE char *whole = text_format("%s://%s", scheme, divider != NULL ? divider + 3 : given);
    CURLU *url = memory_check(curl_url());

    out->url = url_without_login_new(whole, &out->login);
    bool is_valid =
        curl_url_set(url, CURLUPART_URL, out->url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    curl_url_cleanup(url);
    if (!is_valid) {
        proxy_done(out);
    }
    return is_valid;
}

bool proxy_choose(const char *configured, const char *scheme, const char *host, const char *port,
                  struct proxy *out, struct error *err)
{
    const char *given = text_equal(scheme, "https") ? variable("HTTPS_PROXY", "https_proxy")
                                                    : variable("HTTP_PROXY", "http_proxy");

    if (configured != NULL) {
        return parse(configured, out) ||
               error_set(err, "proxy-url is not a URL such as http://host:3128");
    }
    /* Go passes over a variable that it cannot read. */
    if (given != NULL && !is_exempt(host, port)) {
        (void)parse(given, out);
    }
    return true;
}

void proxy_done(struct proxy *proxy)
{
    free(STEAL(proxy->url));
    free(STEAL(proxy->login));
}

void proxy_configure(const struct proxy *proxy, CURL *curl)
{
    /* Empty values keep libcurl from the environment. */
    curl_easy_setopt(curl, CURLOPT_PROXY, text_or(proxy->url, ""));
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_PROXYUSERPWD, proxy->login);
    /* For a URL with no port, where libcurl would take 1080. */
    curl_easy_setopt(curl, CURLOPT_PROXYPORT, text_starts_with(proxy->url, "http:") ? 80L : 0L);
}
