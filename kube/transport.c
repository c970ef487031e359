#include "kube/transport.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kube/auth/credentials.h"
#include "kube/auth/locate.h"
#include "kube/connection.h"

enum {
    MOST_IDLE = 16,
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 2000,
    MOST_RETRIES = 10,          /* as kubectl; a 429 has only the deadline */
    MOST_HANDSHAKE_RETRIES = 2, /* a reset cannot be told from a server that speaks no TLS */
    QUOTED_BYTES = 600
};

struct transport {
    struct settings settings;
    struct endpoint endpoint;
    struct credentials *credentials;
    struct known_kinds kinds;
    pthread_mutex_t lock; /* guards the two below */
    struct connection *idle[MOST_IDLE];
    size_t idle_count;
};

static struct connection *take_idle(struct transport *transport)
{
    AUTO_LOCK(&transport->lock);
    return transport->idle_count > 0 ? transport->idle[--transport->idle_count] : NULL;
}

/* Gives the connection back if there is no room for it. */
static struct connection *keep_idle(struct transport *transport,
                                    struct connection *owned_connection)
{
    AUTO_LOCK(&transport->lock);
    if (transport->idle_count < MOST_IDLE) {
        transport->idle[transport->idle_count++] = STEAL(owned_connection);
    }
    return owned_connection;
}

static void close_idle(struct transport *transport)
{
    for (size_t i = 0; i < MOST_IDLE; i++) {
        connection_free(take_idle(transport));
    }
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

bool kube_client_new(const struct kube_options *options, struct kube_client **out,
                     struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    AUTO(kube_client_cleanup) struct kube_client *client = memory_new(sizeof *client);
    struct transport *transport = client->transport = memory_new(sizeof *transport);
    struct settings *settings = &transport->settings;

    *transport = (struct transport){.kinds = {PTHREAD_MUTEX_INITIALIZER, {.free_value = free}},
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!settings_locate(options, settings, err)) {
        return false;
    }
    if (settings->server == NULL) {
        *out = NULL;
        return true;
    }
    pthread_once(&once, start_libcurl);
    if (!endpoint_init(&transport->endpoint, settings, err) ||
        !credentials_new(settings, &transport->credentials, err)) {
        return false;
    }
    *client = (struct kube_client){settings->server,
                                   settings->context,
                                   text_or(settings->context, settings->server),
                                   text_or(settings->namespace, "default"),
                                   .transport = transport,
                                   &transport->kinds};
    *out = STEAL(client);
    return true;
}

void kube_client_free(struct kube_client *client)
{
    if (client != NULL) {
        close_idle(client->transport);
        credentials_free(client->transport->credentials);
        endpoint_done(&client->transport->endpoint);
        settings_done(&client->transport->settings);
        table_done(&client->transport->kinds.entries);
        free(client->transport);
        free(client);
    }
}

void kube_client_cancel(struct kube_client *client)
{
    client->transport->endpoint.is_cancelled = true;
}

static struct connection *acquire(struct transport *transport, int64_t deadline_ms,
                                  struct error *err)
{
    AUTO_LOGIN struct login login = {0};

    if (!credentials_get(transport->credentials, deadline_ms, &login, err)) {
        return NULL;
    }
    AUTO(connection_cleanup) struct connection *idle = take_idle(transport);
    return idle != NULL && idle->generation == login.generation
               ? STEAL(idle)
               : connection_new(&transport->endpoint, &login, err);
}

static bool exchange(struct transport *transport, const struct request *request,
                     struct response *response, struct error *err)
{
    text_truncate(&response->body, 0);
    *response = (struct response){.body = response->body, .retry_after_ms = -1};
    if (clock_now_ms() >= request->deadline_ms || endpoint_is_given_up(&transport->endpoint)) {
        return error_set(err, "timed out before the API server could be asked");
    }
    AUTO(connection_cleanup)
    struct connection *connection = acquire(transport, request->deadline_ms, err);
    if (connection == NULL) {
        return false;
    }
    bool answered = connection_exchange(connection, request, response, err);
    if (response->code == 401) {
        credentials_reject(transport->credentials, connection->generation);
    }
    if (answered && response->code != 401) {
        connection = keep_idle(transport, connection);
    } else {
        /* The idle ones lead to the same dead server, or show the same stale certificate. */
        close_idle(transport);
    }
    return answered;
}

static enum kube_status explain(struct response *response, struct error *err)
{
    const struct shape *shape = SHAPE({"message", NULL}, {"details", SHAPE({"name", NULL})});
    AUTO_JSON json_object *status = NULL;

    if (response->code >= 200 && response->code < 300) {
        return KUBE_OK;
    }
    /* A proxy's error page is not JSON, and then the code is all there is. */
    (void)skim_parse(response->body.data, response->body.size, shape, &status, err);
    const char *message = text_or(doc_string_at(status, "message"), "");
    response->names_object = !text_is_empty(doc_string_at(status, "details", "name"));
    error_write(err, "the API server answered %ld%s%.*s", response->code,
                message[0] != '\0' ? ": " : "", QUOTED_BYTES, message);
    switch (response->code) {
    case 400:
    case 413:
    case 422:
        return KUBE_REFUSED;
    case 403:
        return KUBE_FORBIDDEN;
    case 404:
        return KUBE_NOT_FOUND;
    case 409:
        return KUBE_CONFLICT;
    case 410:
        return KUBE_GONE;
    default:
        return KUBE_FAILED;
    }
}

/* A write that may have happened is not sent twice, and a watch goes on from its last event. */
static bool is_worth_a_retry(const struct request *request, const struct response *response,
                             int retries)
{
    bool may_pass = response->was_cut_off ? request->on_line == NULL
                                          : response->code >= 500 && response->retry_after_ms >= 0;

    return response->code == 429 ||
           (may_pass && request->method == NULL &&
            retries < (response->was_sent ? MOST_RETRIES : MOST_HANDSHAKE_RETRIES));
}

/* False if the request is out of time by then, or is no longer wanted. */
static bool pause_until(const struct transport *transport, const struct request *request,
                        int64_t until_ms)
{
    const struct kube_gate *gate = &request->gate;

    while (until_ms < request->deadline_ms && !endpoint_is_given_up(&transport->endpoint) &&
           (gate->admits == NULL || gate->admits(gate->context, 0, &(struct error){0}))) {
        int64_t left_ms = until_ms - clock_now_ms();

        if (left_ms <= 0) {
            return true;
        }
        poll(NULL, 0, (int)clock_earlier(left_ms, 1000));
    }
    return false;
}

static enum kube_status send_with_retries(struct transport *transport,
                                          const struct request *request, struct response *response,
                                          struct error *err)
{
    bool logged_in_again = false;
    int64_t backoff_ms = FIRST_BACKOFF_MS;

    for (int retries = 0;; retries++) {
        bool answered = exchange(transport, request, response, err);
        int64_t wait_ms =
            response->retry_after_ms > backoff_ms ? response->retry_after_ms : backoff_ms;

        if (response->code == 401 && !logged_in_again) {
            logged_in_again = true;
        } else if (is_worth_a_retry(request, response, retries) &&
                   pause_until(transport, request, clock_now_ms() + wait_ms)) {
            backoff_ms *= backoff_ms * 2 < LONGEST_BACKOFF_MS ? 2 : 1;
        } else {
            return answered ? explain(response, err) : KUBE_FAILED;
        }
    }
}

enum kube_status transport_send(struct transport *transport, const struct request *request,
                                struct response *response, struct error *err)
{
    struct kube_patience *patience = transport->settings.options.patience;

    if (patience == NULL) {
        return send_with_retries(transport, request, response, err);
    }
    patience->ends_ms = clock_now_ms() + patience->left_ms;
    enum kube_status status = send_with_retries(transport, request, response, err);
    if (status == KUBE_FAILED) {
        int64_t left_ms = patience->ends_ms - clock_now_ms();

        /* libcurl's clock may end a request a moment early. */
        patience->left_ms = left_ms > FIRST_BACKOFF_MS ? left_ms : 0;
    }
    if (status == KUBE_FAILED && response->code == 0 &&
        endpoint_is_given_up(&transport->endpoint)) {
        error_write(err, *patience->is_interrupted ? "interrupted" : "no longer waited for");
    }
    return status;
}
