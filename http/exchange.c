#include "http/exchange.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"

/* One connection, and the request that is under way on it. */
struct exchange {
    struct peer peer;
    struct exchanges *shared;
    struct MHD_Connection *connection;
    struct handshake handshake;
    bool verified;
    bool linger;
    const struct route *route;
    int64_t arrived_us;
    struct http_reply reply; /* its status stays 0 until the answer is known */
    struct http_job *job;
    struct task task;
    atomic_bool job_finished;
};

void exchange_connection_changed(void *closure, struct MHD_Connection *connection, void **state,
                                 enum MHD_ConnectionNotificationCode change)
{
    struct exchanges *shared = closure;
    struct exchange *exchange = *state;

    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (exchange->linger) {
            peers_linger(&shared->peers, &exchange->peer, clock_now_ms());
        }
        handshakes_remove(&exchange->handshake);
        peers_remove(&shared->peers, &exchange->peer);
        text_done(&exchange->reply.body);
        free(exchange);
        return;
    }
    exchange = memory_new(sizeof *exchange);
    exchange->shared = shared;
    exchange->connection = connection;
    exchange->peer.socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    /* Each such call may overwrite the answer of the one before. */
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls != NULL) {
        exchange->handshake = (struct handshake){
            .connection = connection, .session = tls->tls_session, .socket = exchange->peer.socket};
        exchange->peer.session = tls->tls_session;
        /* Bounds what a half-finished handshake can make us hold. */
        gnutls_handshake_set_max_packet_length(tls->tls_session, 24 * KIB);
        handshakes_add(&shared->handshakes, &exchange->handshake);
    }
    peers_add(&shared->peers, &exchange->peer, clock_now_ms());
    *state = exchange;
}

static const char *header(const struct exchange *exchange, const char *name)
{
    return text_or(MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name), "");
}

static enum MHD_Result send_reply(struct exchange *exchange)
{
    struct http_reply *reply = &exchange->reply;
    size_t size = reply->body.size;

    if (reply->status >= 400 && reply->status != MHD_HTTP_SERVICE_UNAVAILABLE) {
        AUTO_FREE char *cause = text_format("%.*s", (int)size - 1, reply->body.data);

        exchange->shared->refused++;
        log_warn("refused a request", "cause", cause);
    }
    /* The reply counts too: a client need not read it. */
    peers_refund(&exchange->shared->peers, &exchange->peer);
    if (size > 64 * KIB && !peers_charge(&exchange->shared->peers, &exchange->peer, size)) {
        return MHD_NO;
    }
    struct MHD_Response *response = memory_check(
        MHD_create_response_from_buffer(size, text_steal(&reply->body), MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, "Content-Type", reply->content_type);
    if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        MHD_add_response_header(response, "Allow", exchange->route->method);
    }
    if (exchange->shared->draining) {
        MHD_add_response_header(response, "Connection", "close");
    }
    enum MHD_Result queued = MHD_queue_response(exchange->connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

static bool is_json(const char *content_type)
{
    static const char json[] = "application/json";

    return strcspn(content_type, "; ") == sizeof json - 1 &&
           strncasecmp(content_type, json, sizeof json - 1) == 0;
}

static bool is_trusted(struct exchange *exchange, struct error *err)
{
    exchange->verified = exchange->verified || exchange->shared->options.client_ca_pem == NULL ||
                         tls_verify_client(exchange->handshake.session, err);
    return exchange->verified;
}

static void choose_route(struct exchange *exchange, const char *path, const char *method)
{
    const struct route *route = exchange->shared->options.routes;
    bool posts = text_equal(method, "POST");
    struct error err;

    while (route->path != NULL && !text_equal(route->path, path)) {
        route++;
    }
    exchange->route = route;
    if (route->path == NULL) {
        http_reply_text(&exchange->reply, MHD_HTTP_NOT_FOUND, "there is no route %.200s", path);
    } else if (!text_equal(text_equal(method, "HEAD") ? "GET" : method, route->method)) {
        http_reply_text(&exchange->reply, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s, not %.20s",
                        path, route->method, method);
    } else if (posts && !is_trusted(exchange, &err)) {
        http_reply_text(&exchange->reply, MHD_HTTP_FORBIDDEN, "%s", err.message);
    } else if (posts && !is_json(header(exchange, "Content-Type"))) {
        http_reply_text(&exchange->reply, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                        "Content-Type is \"%.100s\", but must be application/json",
                        header(exchange, "Content-Type"));
    }
}

static void refuse_size(struct exchange *exchange)
{
    http_reply_text(&exchange->reply, 413, "the body is larger than the limit of %zu bytes",
                    exchange->shared->options.body_limit);
}

static enum MHD_Result begin(struct exchange *exchange, const char *path, const char *method)
{
    exchange->arrived_us = clock_now_us();
    exchange->reply.status = 0;
    exchange->peer.shed = exchange->peer.phase == PEER_CLOSING;
    peers_move(&exchange->peer, PEER_READING, exchange->arrived_us / 1000);
    choose_route(exchange, path, method);
    if (strtoull(header(exchange, "Content-Length"), NULL, 10) >
        exchange->shared->options.body_limit) {
        refuse_size(exchange);
        exchange->linger = true;
        return send_reply(exchange);
    }
    return MHD_YES;
}

/* Once a request is refused its body is read and dropped: libmicrohttpd cannot answer midway. */
static void take_body(struct exchange *exchange, const char *data, size_t size)
{
    struct peers *peers = &exchange->shared->peers;
    struct peer *peer = &exchange->peer;

    if (exchange->reply.status != 0 || peer->shed) {
        return;
    }
    if (peer->body.size + size > exchange->shared->options.body_limit) {
        refuse_size(exchange);
        peers_refund(peers, peer);
    } else if (peers_charge(peers, peer, size)) {
        text_append_bytes(&peer->body, data, size);
    } else {
        peer->shed = true;
        peers_refund(peers, peer);
    }
}

static void run_job(struct task *task)
{
    struct exchange *exchange = (void *)((char *)task - offsetof(struct exchange, task));
    struct MHD_Connection *connection = exchange->connection;
    int resumed_fd = exchange->shared->resumed_fd;

    exchange->job->finish(exchange->job, true, &exchange->reply);
    exchange->job_finished = true;
    MHD_resume_connection(connection);
    eventfd_write(resumed_fd, 1);
}

static enum MHD_Result dispatch(struct exchange *exchange)
{
    struct exchanges *shared = exchange->shared;
    struct peer *peer = &exchange->peer;
    struct http_request request = {
        .body = text_string(&peer->body),
        .size = peer->body.size,
        .arrived_us = exchange->arrived_us,
        .timeout =
            MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, "timeout"),
    };
    struct http_job *job = exchange->route->handle(exchange->route, &request, &exchange->reply);

    peers_refund(&shared->peers, peer);
    if (job != NULL && peers_charge(&shared->peers, peer, job->held_bytes)) {
        exchange->job = job;
        exchange->task.run = run_job;
        peers_move(peer, PEER_WAITING, clock_now_ms());
        MHD_suspend_connection(exchange->connection);
        workers_submit(shared->workers, &exchange->task);
        return MHD_YES;
    }
    if (job != NULL) {
        job->finish(job, false, &exchange->reply);
    }
    return send_reply(exchange);
}

enum MHD_Result exchange_advance(void *closure, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *data,
                                 size_t *size, void **state)
{
    struct exchanges *shared = closure;
    struct exchange *exchange = *state;

    (void)version;
    if (exchange == NULL) {
        *state =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return begin(*state, path, method);
    }
    if (*size > 0) {
        take_body(exchange, data, *size);
        *size = 0;
        return MHD_YES;
    }
    if (atomic_exchange(&exchange->job_finished, false)) {
        peers_move(&exchange->peer, PEER_READING, clock_now_ms());
    } else if (exchange->reply.status == 0 && exchange->peer.shed) {
        shared->refused++;
        http_reply_text(&exchange->reply, MHD_HTTP_SERVICE_UNAVAILABLE,
                        "requests together hold the limit of %zu bytes, and this was the largest",
                        shared->peers.limits.buffered_bytes);
    }
    return exchange->reply.status != 0 ? send_reply(exchange) : dispatch(exchange);
}

void exchange_completed(void *closure, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode cause)
{
    struct exchanges *shared = closure;
    struct exchange *exchange = *state;

    (void)connection;
    (void)cause;
    if (exchange != NULL) {
        exchange->job_finished = false;
        peers_refund(&shared->peers, &exchange->peer);
        peers_move(&exchange->peer, PEER_IDLE, clock_now_ms());
    }
}
