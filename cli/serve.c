#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "certs/keypair.h"
#include "certs/pem.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/daemon.h"
#include "http/status.h"
#include "kube/live.h"
#include "policy/fields.h"
#include "server/telemetry.h"
#include "server/webhook.h"

#define BODY_LIMIT (16 * MIB)
#define BUFFERED_LIMIT (48 * MIB)
#define FIRST_LIST_WAIT_MS 500

static const struct flag flags[] = {
    {"listen", "ADDR:PORT", "HTTPS for the webhooks and health routes.", .fallback = ":8443"},
    {"tls-cert", "FILE", .help = "The certificate chain, in PEM."},
    {"tls-key", "FILE", .help = "Its private key, in PEM."},
    {"tls-secret", "NAMESPACE/NAME", .help = "Read the pair from this Secret instead."},
    {"tls-refresh", "DURATION", "How often to look for a new pair.", .fallback = "2s"},
    {"tls-priority", "STRING", .help = "GnuTLS priorities. By default TLS 1.2 and 1.3 with AEAD."},
    {"client-ca", "FILE", .help = "Take reviews only from clients that this CA signed."},
    FLAG_METRICS_LISTEN,
    FLAG_CONFIG,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    {"controller-user", "NAME", .help = "A user whose writes always pass. Repeatable."},
    {"shutdown-delay", "DURATION", "How long to keep answering after SIGTERM.", .fallback = "0s"},
    {"max-connections", "N", "Past this, the least useful one is closed.", .fallback = "1024"},
    {"request-timeout", "DURATION", "For a handshake, and for a body.", .fallback = "10s"},
    /* The API server keeps a connection for 90 s, and should be the one to close it. */
    {"idle-timeout", "DURATION", "Between requests.", .fallback = "120s"},
    FLAG_LOG_LEVEL,
    {0},
};

struct server {
    struct config *config;
    struct kube_client *client;
    struct webhook webhook;
    struct text client_ca;
    const char *tls_priority;
    struct status status;
    struct http *_Atomic https;
    struct http *status_port;
    atomic_bool draining;
};

static void server_done(struct server *server)
{
    http_free(server->status_port);
    http_free(server->https);
    keypair_stop();
    cache_free(server->webhook.cache);
    kube_client_free(server->client);
    config_free(server->config);
    text_done(&server->client_ca);
}

static bool is_starting(const struct server *server)
{
    return server->webhook.cache != NULL && cache_health(server->webhook.cache).starting > 0;
}

/* The API server's own health is no part of this: a server that cannot look up still answers. */
static bool is_ready(const struct server *server, struct error *why)
{
    time_t expiry = keypair_expiry();

    if (server->draining) {
        return error_set(why, "shutting down");
    }
    if (expiry == 0) {
        return error_set(why, "waiting for a certificate");
    }
    if (expiry < time(NULL)) {
        return error_set(why, "the certificate expired at %s", clock_format(expiry).text);
    }
    /* A write that came before the nodes would get the catch-all, whatever they are. */
    return !is_starting(server) || error_set(why, "reading the nodes and namespaces");
}

static bool passes(void *context, enum status_check check, struct error *why)
{
    const struct server *server = context;

    return (check != STATUS_READY || is_ready(server, why)) &&
           (server->https == NULL || http_is_responsive(server->https) ||
            error_set(why, "the HTTPS listener is stuck"));
}

static void write_metrics(void *context, struct text *out)
{
    const struct server *server = context;

    telemetry_write_metrics(server->config, out);
    live_write_metrics(out);
    if (server->webhook.cache != NULL) {
        reads_write_metrics(server->webhook.cache, out);
    }
    http_write_metrics(server->https, out);
    if (keypair_expiry() != 0) {
        struct metric expiry =
            metrics_describe(out, "holdfast_certificate_expiry_timestamp_seconds", "gauge",
                             "When the certificate expires.");
        metrics_sample(expiry, LABELS("certificate", "serving"), (double)keypair_expiry());
    }
}

static bool load_policy(const struct arguments *arguments, struct server *server, struct error *err)
{
    if (!common_load_config(arguments, &server->config, err) ||
        !common_connect(arguments, &server->client, err)) {
        return false;
    }
    DOC_EACH_ITEM (user, arguments_list(arguments, "controller-user")) {
        names_add(&server->config->controllers, doc_string(user.value));
    }
    server->webhook.config = server->config;
    return true;
}

static bool load_keypair(const struct arguments *arguments, struct server *server,
                         struct error *err)
{
    struct keypair_source options = {
        .chain_path = arguments_string(arguments, "tls-cert"),
        .key_path = arguments_string(arguments, "tls-key"),
        .secret = arguments_string(arguments, "tls-secret"),
        .client = server->client,
    };

    if (options.secret != NULL && (options.chain_path != NULL || options.key_path != NULL)) {
        return error_set(err, "--tls-secret takes the place of --tls-cert and --tls-key");
    }
    if (options.secret == NULL && (options.chain_path == NULL || options.key_path == NULL)) {
        return error_set(err, "--tls-cert FILE and --tls-key FILE are required, or else "
                              "--tls-secret; holdfast certs makes a pair");
    }
    return arguments_duration(arguments, "tls-refresh", &options.refresh_ms, err) &&
           (options.refresh_ms > 0 || error_set(err, "--tls-refresh must be more than 0")) &&
           keypair_start(&options, err);
}

static bool load_tls_options(const struct arguments *arguments, struct server *server,
                             struct error *err)
{
    const char *client_ca = arguments_string(arguments, "client-ca");

    server->tls_priority =
        text_or(arguments_string(arguments, "tls-priority"), TLS_DEFAULT_PRIORITY);
    if (!tls_check_priority(server->tls_priority, err)) {
        return error_wrap(err, "--tls-priority");
    }
    if (client_ca == NULL) {
        return true;
    }
    if (!file_read(client_ca, MIB, &server->client_ca, err)) {
        return error_wrap(err, "--client-ca");
    }
    AUTO_CERTIFICATES struct pem_certificates authorities = {0};
    return pem_read_certificates(server->client_ca.data, &authorities, err) ||
           error_wrap(err, "--client-ca: %s", client_ca);
}

/* Most clusters are read in a moment, so that even a caller which does not ask for
 * readiness finds the nodes known. */
static void start_watching(struct server *server)
{
    int64_t deadline_ms = clock_now_ms() + FIRST_LIST_WAIT_MS;

    if (server->client != NULL) {
        server->webhook.cache = reads_cache_new(server->client, server->config);
    }
    while (is_starting(server) && clock_now_ms() < deadline_ms) {
        nanosleep(&(struct timespec){.tv_nsec = 5L * 1000 * 1000}, NULL);
    }
}

static bool start_listening(const struct arguments *arguments, struct server *server,
                            struct error *err)
{
    struct http_options options = {
        .address = arguments_string(arguments, "listen"),
        .routes = {{"POST", "/mutate", webhook_handle, &server->webhook, STAGE_MUTATE},
                   {"POST", "/validate", webhook_handle, &server->webhook, STAGE_VALIDATE},
                   {"POST", "/keep", webhook_handle, &server->webhook, STAGE_KEEP},
                   status_route(&server->status, STATUS_HEALTHY),
                   status_route(&server->status, STATUS_READY)},
        .retrieve_keypair = keypair_retrieve,
        .tls_priority = server->tls_priority,
        .client_ca_pem = server->client_ca.data,
        .body_limit = BODY_LIMIT,
        .limits.buffered_bytes = BUFFERED_LIMIT,
    };
    struct http *https = NULL;
    int64_t connections = 0;

    if (!arguments_number(arguments, "max-connections", 1, 1000000, &connections, err) ||
        !arguments_duration(arguments, "request-timeout", &options.limits.request_ms, err) ||
        !arguments_duration(arguments, "idle-timeout", &options.limits.idle_ms, err)) {
        return false;
    }
    options.limits.connections = (size_t)connections;
    server->status = (struct status){server, passes, write_metrics};
    webhook_init(&server->webhook);
    if (!http_start(&options, &https, err)) {
        return false;
    }
    server->https = https;
    return status_listen(arguments_string(arguments, "metrics-listen"), &server->status,
                         &server->status_port, err);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(server_done) struct server server = {0};
    int64_t shutdown_delay_ms = 0;
    struct error why;

    if (!daemon_begin(arguments, err) ||
        !arguments_duration(arguments, "shutdown-delay", &shutdown_delay_ms, err) ||
        !load_policy(arguments, &server, err) || !load_tls_options(arguments, &server, err) ||
        !load_keypair(arguments, &server, err)) {
        return EXIT_ERROR;
    }
    start_watching(&server);
    if (!start_listening(arguments, &server, err)) {
        return EXIT_ERROR;
    }
    if (server.client == NULL) {
        log_warn("no cluster is configured, so every owner is unknown; see --kubeconfig");
    }
    if (!is_ready(&server, &why)) {
        log_warn("not ready", "cause", why.message);
    }
    log_info("listening", "address", http_address(server.https), "metrics",
             http_address(server.status_port), "version", HOLDFAST_VERSION);

    daemon_wait_for_signal(-1);
    server.draining = true;
    http_drain(server.https);
    log_info("shutting down", "delay", arguments_string(arguments, "shutdown-delay"));
    /* Endpoints take a moment to drop this pod. A second signal cuts the wait short. */
    daemon_wait_for_signal(shutdown_delay_ms);
    return EXIT_CLEAN;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Run the admission webhook.",
    .flags = flags,
    .run = run,
};
