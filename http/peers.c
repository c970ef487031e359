#include "http/peers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FIRST_REQUEST_EXPECTED_MS = 1000
};

void peers_init(struct peers *peers, const struct peer_limits *limits)
{
    *peers = (struct peers){.limits = *limits};
    TAILQ_INIT(&peers->list);
}

void peers_done(struct peers *peers)
{
    while (peers->lingering_count > 0) {
        close(peers->lingering[--peers->lingering_count].socket);
    }
}

/* The HTTP library owns the socket, and closes it once it sees the end. */
static void hang_up(struct peers *peers, struct peer *peer)
{
    shutdown(peer->socket, SHUT_RDWR);
    peers_refund(peers, peer);
    peer->shed = true;
    peer->phase = PEER_CLOSING;
    peers->count--;
}

static bool idle_hold_half(const struct peers *peers)
{
    const struct peer *peer = NULL;
    size_t idle = 0;

    TAILQ_FOREACH (peer, &peers->list, link) {
        idle += peer->phase == PEER_IDLE;
    }
    return idle * 2 >= peers->count;
}

/* Stalled connections go first. Then the larger crowd gives way, idle or just arrived, so that a
 * burst cannot close one of the API server's pooled connections as it is about to be used. */
static int eviction_rank(const struct peer *peer, bool idle_first, int64_t now_ms)
{
    if (peer->phase == PEER_IDLE) {
        return idle_first ? 1 : 3;
    }
    return now_ms - peer->since_ms > FIRST_REQUEST_EXPECTED_MS ? 0 : 2;
}

static void evict_one(struct peers *peers, int64_t now_ms)
{
    bool idle_first = idle_hold_half(peers);
    struct peer *victim = NULL;
    struct peer *peer = NULL;

    TAILQ_FOREACH (peer, &peers->list, link) {
        if (peer->phase == PEER_WAITING || peer->phase == PEER_CLOSING) {
            continue;
        }
        int order = victim != NULL ? eviction_rank(peer, idle_first, now_ms) -
                                         eviction_rank(victim, idle_first, now_ms)
                                   : -1;
        if (order < 0 || (order == 0 && peer->since_ms < victim->since_ms)) {
            victim = peer;
        }
    }
    if (victim != NULL) {
        hang_up(peers, victim);
        peers->evicted++;
    }
}

void peers_add(struct peers *peers, struct peer *peer, int64_t now_ms)
{
    if (peers->count >= peers->limits.connections) {
        evict_one(peers, now_ms);
    }
    peer->phase = PEER_FRESH;
    peer->since_ms = now_ms;
    TAILQ_INSERT_TAIL(&peers->list, peer, link);
    peers->count++;
}

void peers_remove(struct peers *peers, struct peer *peer)
{
    peers_refund(peers, peer);
    peers->count -= peer->phase != PEER_CLOSING;
    TAILQ_REMOVE(&peers->list, peer, link);
}

void peers_move(struct peer *peer, enum peer_phase phase, int64_t now_ms)
{
    if (peer->phase != PEER_CLOSING) {
        peer->phase = phase;
        peer->since_ms = now_ms;
    }
}

void peers_refund(struct peers *peers, struct peer *peer)
{
    text_done(&peer->body);
    peers->buffered_bytes -= peer->charged_bytes;
    peer->charged_bytes = 0;
}

static struct peer *largest_reader(const struct peers *peers)
{
    struct peer *largest = NULL;
    struct peer *peer = NULL;

    TAILQ_FOREACH (peer, &peers->list, link) {
        if (peer->phase == PEER_READING &&
            (largest == NULL || peer->charged_bytes > largest->charged_bytes)) {
            largest = peer;
        }
    }
    return largest;
}

bool peers_charge(struct peers *peers, struct peer *peer, size_t bytes)
{
    while (peers->buffered_bytes + bytes > peers->limits.buffered_bytes) {
        struct peer *largest = largest_reader(peers);

        if (largest == NULL || largest->charged_bytes <= peer->charged_bytes + bytes) {
            return false;
        }
        peers_refund(peers, largest);
        largest->shed = true;
    }
    peer->charged_bytes += bytes;
    peers->buffered_bytes += bytes;
    return true;
}

static bool is_overdue(const struct peers *peers, const struct peer *peer, int64_t now_ms)
{
    int64_t spent_ms = now_ms - peer->since_ms;

    if (peer->phase == PEER_WAITING || peer->phase == PEER_CLOSING) {
        return false;
    }
    if (peer->phase == PEER_READING) {
        return spent_ms > peers->limits.request_ms;
    }
    /* The API server may open a connection and keep it unused, so past the handshake it is idle. */
    return spent_ms > peers->limits.idle_ms ||
           (peer->phase == PEER_FRESH && spent_ms > peers->limits.request_ms &&
            (peer->session == NULL || !tls_is_established(peer->session)));
}

void peers_expire(struct peers *peers, int64_t now_ms)
{
    struct peer *peer = NULL;

    TAILQ_FOREACH (peer, &peers->list, link) {
        if (is_overdue(peers, peer, now_ms)) {
            hang_up(peers, peer);
            peers->timed_out++;
        }
    }
}

bool peers_busy(const struct peers *peers, int64_t now_ms)
{
    const struct peer *peer = NULL;

    TAILQ_FOREACH (peer, &peers->list, link) {
        if (peer->phase == PEER_READING || peer->phase == PEER_WAITING ||
            (peer->phase == PEER_FRESH && now_ms - peer->since_ms < FIRST_REQUEST_EXPECTED_MS)) {
            return true;
        }
    }
    return false;
}

void peers_linger(struct peers *peers, const struct peer *peer, int64_t now_ms)
{
    int socket = peers->lingering_count < PEERS_MOST_LINGERING
                     ? fcntl(peer->socket, F_DUPFD_CLOEXEC, 0)
                     : -1;

    if (socket >= 0) {
        peers->lingering[peers->lingering_count].socket = socket;
        peers->lingering[peers->lingering_count++].deadline_ms = now_ms + peers->limits.request_ms;
    }
}

void peers_drain(struct peers *peers, int64_t now_ms)
{
    for (size_t i = peers->lingering_count; i > 0; i--) {
        /* On a TCP socket MSG_TRUNC discards without copying. */
        ssize_t size =
            recv(peers->lingering[i - 1].socket, NULL, 4 * MIB, MSG_DONTWAIT | MSG_TRUNC);

        if (size == 0 || (size < 0 && errno != EAGAIN) ||
            now_ms > peers->lingering[i - 1].deadline_ms) {
            close(peers->lingering[i - 1].socket);
            peers->lingering[i - 1] = peers->lingering[--peers->lingering_count];
        }
    }
}
