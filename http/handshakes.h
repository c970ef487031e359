/* Takes a TLS handshake away from libmicrohttpd while it waits for its client. With epoll, the
 * library would try it again without a pause, and one slow client would keep a core busy.
 * The library documents suspending only from its callbacks. Between two of its runs on one thread
 * is as safe, and the tests hold 0.9.75 and 1.0 to that. Everything here runs on the listener's
 * thread. */
#pragma once

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

struct handshake {
    struct MHD_Connection *connection;
    gnutls_session_t session;
    int socket;
    LIST_ENTRY(handshake) link; /* in no list once it is done */
};

struct handshakes {
    int epoll_fd; /* readable when handshakes_resume has work; negative if it could not be made */
    LIST_HEAD(, handshake) running;
    LIST_HEAD(, handshake) suspended;
};

void handshakes_init(struct handshakes *handshakes);

/* Hands every one back, as libmicrohttpd needs before it stops. */
void handshakes_done(struct handshakes *handshakes);

/* The handshake is borrowed until handshakes_remove, which also takes one that is done. */
void handshakes_add(struct handshakes *handshakes, struct handshake *handshake);
void handshakes_remove(struct handshake *handshake);

/* Call them around each run of libmicrohttpd. */
void handshakes_resume(struct handshakes *handshakes);
void handshakes_suspend(struct handshakes *handshakes);
