#include "http/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int listen_at(const struct addrinfo *where)
{
    int listener = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (listener < 0) {
        return -1;
    }
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (where->ai_family == AF_INET6) {
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (bind(listener, where->ai_addr, where->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        int cause = errno;

        close(listener);
        errno = cause;
        return -1;
    }
    return listener;
}

static bool listen_on_host(const char *host, const char *port, int *out, struct error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int problem = getaddrinfo(host, port, &hints, &found);

    if (problem != 0 || found == NULL) {
        return error_set(err, "%s", gai_strerror(problem));
    }
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        chosen = each->ai_family == AF_INET && chosen->ai_family != AF_INET ? each : chosen;
    }
    *out = listen_at(chosen);
    if (*out < 0) {
        error_write(err, "%s", strerror(errno));
    }
    freeaddrinfo(found);
    return *out >= 0;
}

static void describe(int listener, struct text *bound)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";

    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    text_printf(bound, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool address_listen(const char *address, int *out, struct text *bound, struct error *err)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon != NULL ? colon + 1 : "";

    if (port[0] == '\0' || port[strspn(port, "0123456789")] != '\0' ||
        strtol(port, NULL, 10) > UINT16_MAX) {
        return error_set(err, "\"%s\" is not an address such as 127.0.0.1:8443 or :8443", address);
    }
    int brackets = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        text_format("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    /* Some nodes have no IPv6 at all. */
    bool listening = host[0] != '\0' ? listen_on_host(host, port, out, err)
                                     : listen_on_host("::", port, out, err) ||
                                           listen_on_host("0.0.0.0", port, out, err);
    if (!listening) {
        return error_wrap(err, "cannot listen on %s", address);
    }
    describe(*out, bound);
    return true;
}
