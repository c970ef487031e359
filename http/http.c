#include "http/http.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "http/address.h"
#include "http/exchange.h"

enum {
    TICK_MS = 100,
    LINGER_TICK_MS = 2,
    UNRESPONSIVE_MS = 10000,
    MOST_WORKERS = 128,
    CONNECTION_BUFFER_BYTES = 24 * 1024, /* also bounds a request's headers */
    CLOSING_CONNECTIONS = 64,            /* hung up on, and not yet closed by libmicrohttpd */
};

struct http {
    struct exchanges exchanges;
    struct MHD_Daemon *daemon;
    struct text address;
    pthread_t thread;
    bool running;
    atomic_bool stopping;
    _Atomic int64_t last_tick_ms;
};

static void wait_for_work(struct http *http, int most_ms)
{
    MHD_UNSIGNED_LONG_LONG due_ms = 0;
    struct pollfd sources[] = {
        {http->exchanges.resumed_fd, POLLIN, 0},
        {http->exchanges.handshakes.epoll_fd, POLLIN, 0},
        {MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
    };

    if (MHD_get_timeout(http->daemon, &due_ms) == MHD_YES && due_ms < (unsigned)most_ms) {
        most_ms = (int)due_ms;
    }
    if (most_ms > 0 && poll(sources, ARRAY_LEN(sources), most_ms) > 0 && sources[0].revents != 0) {
        eventfd_read(sources[0].fd, &(eventfd_t){0});
    }
}

static void run_once(struct http *http)
{
    struct peers *peers = &http->exchanges.peers;

    wait_for_work(http, peers->lingering_count > 0 ? LINGER_TICK_MS : TICK_MS);
    handshakes_resume(&http->exchanges.handshakes);
    MHD_run_wait(http->daemon, 0);
    handshakes_suspend(&http->exchanges.handshakes);
    int64_t now_ms = clock_now_ms();
    peers_drain(peers, now_ms);
    if (now_ms - http->last_tick_ms >= TICK_MS) {
        http->last_tick_ms = now_ms;
        peers_expire(peers, now_ms);
    }
}

static void *run(void *argument)
{
    struct http *http = argument;

    while (!http->stopping) {
        run_once(http);
    }
    /* Take in what has already connected: closing the socket would reset it. */
    MHD_run_wait(http->daemon, 0);
    close(MHD_quiesce_daemon(http->daemon));
    while (peers_busy(&http->exchanges.peers, clock_now_ms())) {
        run_once(http);
    }
    return NULL;
}

static void log_library_message(void *closure, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

static void log_library_message(void *closure, const char *format, va_list arguments)
{
    (void)closure;
    if (log_enabled(LOG_LEVEL_DEBUG)) {
        AUTO_TEXT struct text message = {0};

        text_vprintf(&message, format, arguments);
        text_truncate(&message, message.size - text_ends_with(message.data, "\n"));
        log_debug("libmicrohttpd", "detail", message.data);
    }
}

static struct MHD_Daemon *daemon_new(int listener, struct exchanges *exchanges)
{
    const struct http_options *options = &exchanges->options;
    bool has_tls = options->retrieve_keypair != NULL;
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG |
                     MHD_USE_SUPPRESS_DATE_NO_CLOCK | (has_tls ? MHD_USE_TLS : 0);
    struct MHD_OptionItem tls_items[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK2, 0, options->retrieve_keypair},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)options->tls_priority},
        {options->client_ca_pem != NULL ? MHD_OPTION_HTTPS_MEM_TRUST : MHD_OPTION_END, 0,
         (void *)options->client_ca_pem},
        {MHD_OPTION_END, 0, NULL},
    };

    // clang-format off
    return MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, exchanges,
        MHD_OPTION_EXTERNAL_LOGGER, log_library_message, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_CONNECTION, exchange_connection_changed, exchanges,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_completed, exchanges,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)options->limits.connections + CLOSING_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BUFFER_BYTES,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        has_tls ? MHD_OPTION_ARRAY : MHD_OPTION_END, tls_items,
        MHD_OPTION_END);
    // clang-format on
}

bool http_start(const struct http_options *options, struct http **out, struct error *err)
{
    AUTO(http_cleanup) struct http *http = memory_new(sizeof *http);
    int listener = -1;

    http->exchanges.options = *options;
    http->exchanges.workers = workers_new(MOST_WORKERS);
    http->exchanges.resumed_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    http->last_tick_ms = clock_now_ms();
    peers_init(&http->exchanges.peers, &options->limits);
    handshakes_init(&http->exchanges.handshakes);
    if (http->exchanges.resumed_fd < 0 || http->exchanges.handshakes.epoll_fd < 0) {
        return error_set(err, "cannot set up the event loop: %s", strerror(errno));
    }
    if (!address_listen(options->address, &listener, &http->address, err)) {
        return false;
    }
    http->daemon = daemon_new(listener, &http->exchanges);
    http->running = http->daemon != NULL && pthread_create(&http->thread, NULL, run, http) == 0;
    if (!http->running) {
        return error_set(err, "cannot serve on %s; --log-level debug shows why", options->address);
    }
    *out = STEAL(http);
    return true;
}

void http_drain(struct http *http)
{
    http->exchanges.draining = true;
}

void http_free(struct http *http)
{
    if (http == NULL) {
        return;
    }
    http_drain(http);
    http->stopping = true;
    if (http->running) {
        pthread_join(http->thread, NULL);
    }
    workers_free(http->exchanges.workers);
    handshakes_done(&http->exchanges.handshakes);
    if (http->daemon != NULL) {
        MHD_stop_daemon(http->daemon);
    }
    close(http->exchanges.resumed_fd);
    peers_done(&http->exchanges.peers);
    text_done(&http->address);
    free(http);
}

const char *http_address(const struct http *http)
{
    return http != NULL ? http->address.data : NULL;
}

bool http_is_responsive(const struct http *http)
{
    return clock_now_ms() - http->last_tick_ms < UNRESPONSIVE_MS;
}

void http_write_metrics(const struct http *http, struct text *out)
{
    const struct peers *peers = &http->exchanges.peers;

    metrics_single(out, "holdfast_connections", "gauge", "Open connections.", (double)peers->count);
    metrics_single(out, "holdfast_buffered_bytes", "gauge", "Memory that unanswered requests hold.",
                   (double)peers->buffered_bytes);
    metrics_single(out, "holdfast_requests_refused_total", "counter",
                   "Requests answered with an HTTP error.", (double)http->exchanges.refused);
    struct metric dropped = metrics_describe(out, "holdfast_connections_dropped_total", "counter",
                                             "Connections closed for passing a limit.");
    metrics_sample(dropped, LABELS("reason", "limit"), (double)peers->evicted);
    metrics_sample(dropped, LABELS("reason", "timeout"), (double)peers->timed_out);
}
