/* Requests and replies on libmicrohttpd's connections. Private to http.c. */
#pragma once

#include <microhttpd.h>

#include "http/handshakes.h"
#include "http/options.h"
#include "http/workers.h"

/* What the exchanges of one listener share. */
struct exchanges {
    struct http_options options;
    struct peers peers;
    struct handshakes handshakes;
    struct workers *workers;
    int resumed_fd; /* an eventfd: libmicrohttpd wakes only an event loop of its own */
    atomic_bool draining;
    atomic_size_t refused;
};

/* libmicrohttpd's callbacks. Each takes the struct exchanges as its closure. */
void exchange_connection_changed(void *closure, struct MHD_Connection *connection, void **state,
                                 enum MHD_ConnectionNotificationCode change);
enum MHD_Result exchange_advance(void *closure, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **state);
void exchange_completed(void *closure, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode cause);
