/* The open connections of one listener, and the limits that keep any of them from crowding out the
 * rest. At a limit the worst offender gives way, never the newcomer. For one thread only; others
 * may read the atomic fields. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/text.h"
#include "http/tls.h"

struct peer_limits {
    size_t connections;
    size_t buffered_bytes; /* bodies being read and requests waiting, together */
    int64_t request_ms;    /* for a handshake, and for a body */
    int64_t idle_ms;       /* from one answer to the end of the next request's headers */
};

enum peer_phase {
    PEER_FRESH,   /* has yet to make a request */
    PEER_READING, /* sending a body */
    PEER_IDLE,
    PEER_WAITING, /* on us; never cut off */
    PEER_CLOSING,
};

struct peer {
    int socket;
    enum peer_phase phase;
    int64_t since_ms;
    struct text body;
    size_t charged_bytes;
    bool shed;                /* its body was dropped to make room */
    gnutls_session_t session; /* NULL for plain HTTP */
    TAILQ_ENTRY(peer) link;
};

enum {
    PEERS_MOST_LINGERING = 64
};

struct peers {
    struct peer_limits limits;
    TAILQ_HEAD(, peer) list;
    atomic_size_t count; /* but for those that are closing */
    atomic_size_t buffered_bytes;
    atomic_size_t evicted;
    atomic_size_t timed_out;
    struct {
        int socket;
        int64_t deadline_ms;
    } lingering[PEERS_MOST_LINGERING];
    size_t lingering_count;
};

void peers_init(struct peers *peers, const struct peer_limits *limits);
void peers_done(struct peers *peers);

void peers_add(struct peers *peers, struct peer *peer, int64_t now_ms);
void peers_remove(struct peers *peers, struct peer *peer);
void peers_move(struct peer *peer, enum peer_phase phase, int64_t now_ms);

/* Counts more memory against the peer, first dropping larger bodies if there is no room. False if
 * there still is none. */
bool peers_charge(struct peers *peers, struct peer *peer, size_t bytes);

/* Frees its body, and forgets all that was charged to it. */
void peers_refund(struct peers *peers, struct peer *peer);

/* Hangs up on those whose time is over. */
void peers_expire(struct peers *peers, int64_t now_ms);

/* Whether a request is under way, or a connection is so new that one is probably coming. */
bool peers_busy(const struct peers *peers, int64_t now_ms);

/* Closing a socket with unread input resets it, and the client never sees our answer. So keep it
 * open after the HTTP library lets go, while peers_drain throws the rest away. */
void peers_linger(struct peers *peers, const struct peer *peer, int64_t now_ms);
void peers_drain(struct peers *peers, int64_t now_ms);
