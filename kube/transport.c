#include "kube/transport.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "kube/auth/credentials.h"
#include "kube/endpoint.h"

enum {
    MOST_IDLE = 16,
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 2000,
    MOST_RETRIES = 10,          /* as kubectl; a 429 has only the deadline */
    MOST_HANDSHAKE_RETRIES = 2, /* a reset cannot be told from a server that speaks no TLS */
    LONGEST_RETRY_AFTER_S = 3600,
    NUDGE_MS = 500,
    QUOTED_BYTES = 600
};

/* One libcurl handle, and so one connection, used by one thread at a time. */
struct connection {
    CURL *curl;
    uint64_t generation; /* of the login that it was set up with */
    struct curl_slist *headers;
    struct memfile certificate;
    struct memfile key;
    char problem[CURL_ERROR_SIZE];
};

struct transport {
    struct endpoint endpoint;
    struct credentials *credentials;
    atomic_bool cancelled;
    pthread_mutex_t lock; /* guards the two below */
    struct connection *idle[MOST_IDLE];
    size_t idle_count;
};

void response_done(struct response *response)
{
    text_done(&response->body);
}

static void connection_close(struct connection *connection)
{
    curl_easy_cleanup(STEAL(connection->curl));
    curl_slist_free_all(STEAL(connection->headers));
    memfile_done(&connection->certificate);
    memfile_done(&connection->key);
}

static void connection_free(struct connection *connection)
{
    if (connection != NULL) {
        connection_close(connection);
        free(connection);
    }
}
DEFINE_CLEANUP(connection)

/* Where one exchange's response goes. */
struct sink {
    const struct transport *transport;
    const struct request *request;
    struct response *response;
    CURL *curl;
    int64_t nudged_ms;
    bool hung_up;
    bool was_barred;
    struct error *why_barred;
};

static size_t limit_of(const struct request *request)
{
    return request->most_bytes > 0 ? request->most_bytes : TRANSPORT_RESPONSE_LIMIT;
}

static bool is_cancelled(const struct transport *transport)
{
    const struct kube_patience *patience = transport->endpoint.settings->patience;

    return transport->cancelled ||
           (patience != NULL && (*patience->is_interrupted || clock_now_ms() >= patience->ends_ms));
}

static bool is_barred(struct sink *sink)
{
    const struct kube_gate *gate = &sink->request->gate;

    sink->was_barred = sink->was_barred ||
                       (gate->admits != NULL &&
                        !gate->admits(gate->context, sink->response->body.size, sink->why_barred));
    return sink->was_barred;
}

/* Passes on the whole lines, and keeps the rest. The first `searched` bytes hold no line end. */
static bool pass_lines(struct sink *sink, size_t searched)
{
    struct text *body = &sink->response->body;
    size_t start = 0;

    for (const char *end = memchr(body->data + searched, '\n', body->size - searched);
         end != NULL && !sink->hung_up;
         end = memchr(body->data + start, '\n', body->size - start)) {
        size_t size = (size_t)(end - body->data) - start;

        sink->hung_up =
            size > 0 && !sink->request->on_line(sink->request->context, body->data + start, size);
        start += size + 1;
    }
    if (start > 0) {
        memmove(body->data, body->data + start, body->size - start);
        text_truncate(body, body->size - start);
    }
    return !sink->hung_up;
}

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct sink *sink = context;
    struct response *response = sink->response;
    struct kube_patience *patience = sink->transport->endpoint.settings->patience;
    size_t before = response->body.size;
    long code = 0;

    response->too_large = before + size * count > limit_of(sink->request);
    if (response->too_large || is_barred(sink)) {
        return 0;
    }
    text_append_bytes(&response->body, bytes, size * count);
    curl_easy_getinfo(sink->curl, CURLINFO_RESPONSE_CODE, &code);
    if (patience != NULL && sink->request->is_progress && code == 200) {
        patience->left_ms = patience->whole_ms;
        patience->ends_ms = clock_now_ms() + patience->left_ms;
    }
    return sink->request->on_line == NULL || code != 200 || pass_lines(sink, before) ? size * count
                                                                                     : 0;
}

/* libcurl gives the value, but cannot tell 0 from none. */
static size_t note_header(char *line, size_t size, size_t count, void *context)
{
    static const char name[] = "Retry-After:";
    struct response *response = context;

    if (size * count > strlen(name) && strncasecmp(line, name, strlen(name)) == 0) {
        response->retry_after_ms = 0;
    }
    return size * count;
}

/* When a connection that it has used before ends with no answer, libcurl sends the request again by
 * itself, even a write that has happened. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type
static int send_once(void *context, char *server, char *client, int server_port, int client_port)
{
    struct sink *sink = context;
    bool is_repeated_write = sink->response->was_sent && sink->request->method != NULL;

    (void)server, (void)client, (void)server_port, (void)client_port;
    sink->response->was_sent = true;
    sink->response->was_cut_off = is_repeated_write;
    return is_repeated_write ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* Through an HTTPS proxy, libcurl 7.88 overlooks an answer that came in one record with a session
 * ticket, and waits for ever. It looks again after a pause. */
static void nudge(struct sink *sink)
{
    if (sink->response->was_sent && clock_now_ms() - sink->nudged_ms >= NUDGE_MS) {
        sink->nudged_ms = clock_now_ms();
        curl_easy_pause(sink->curl, CURLPAUSE_RECV);
        curl_easy_pause(sink->curl, CURLPAUSE_CONT);
    }
}

static int check_cancelled(void *context, curl_off_t down_total, curl_off_t down,
                           curl_off_t up_total, curl_off_t up)
{
    struct sink *sink = context;

    (void)down_total, (void)up_total, (void)up;
    if (down == 0 && text_starts_with(sink->transport->endpoint.proxy.url, "https:")) {
        nudge(sink);
    }
    return is_cancelled(sink->transport) || is_barred(sink);
}

void transport_cancel(struct transport *transport)
{
    transport->cancelled = true;
}

static void add_header(struct connection *connection, const char *line)
{
    if (line != NULL) {
        connection->headers = memory_check(curl_slist_append(connection->headers, line));
    }
}

static bool connection_open(struct connection *connection, const struct endpoint *endpoint,
                            const struct login *login, struct error *err)
{
    CURL *curl = connection->curl = memory_check(curl_easy_init());
    AUTO_FREE char *bearer =
        login->token != NULL ? text_format("Authorization: Bearer %s", login->token) : NULL;

    add_header(connection, "User-Agent: holdfast/" HOLDFAST_VERSION);
    add_header(connection, "Expect:");
    add_header(connection, endpoint->host_header);
    add_header(connection, bearer);
    for (char **line = endpoint->settings->impersonation; line != NULL && *line != NULL; line++) {
        add_header(connection, *line);
    }
    endpoint_configure(endpoint, curl);
    /* A timeout closes an HTTP/1.1 connection, where HTTP/2 would go on using a dead one. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Each watch has a connection, and the default is four times this. */
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 16384L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, connection->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancelled);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, note_header);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, send_once);
    if (login->certificate == NULL) {
        return true;
    }
    if (!memfile_open(&connection->certificate, login->certificate, err) ||
        !memfile_open(&connection->key, login->key, err)) {
        return false;
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, connection->certificate.path);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, connection->key.path);
    return true;
}

static struct connection *take_idle(struct transport *transport)
{
    pthread_mutex_lock(&transport->lock);
    struct connection *connection =
        transport->idle_count > 0 ? transport->idle[--transport->idle_count] : NULL;
    pthread_mutex_unlock(&transport->lock);
    return connection;
}

static void close_idle(struct transport *transport)
{
    for (size_t i = 0; i < MOST_IDLE; i++) {
        connection_free(take_idle(transport));
    }
}

static struct connection *acquire(struct transport *transport, int64_t deadline_ms,
                                  struct error *err)
{
    AUTO(connection_cleanup) struct connection *connection = take_idle(transport);
    AUTO_LOGIN struct login login = {0};

    connection = connection != NULL ? connection : memory_new(sizeof *connection);
    uint64_t before = connection->generation;
    if (!credentials_get(transport->credentials, deadline_ms, &connection->generation, &login,
                         err)) {
        return NULL;
    }
    if (connection->generation != before) {
        connection_close(connection);
        if (!connection_open(connection, &transport->endpoint, &login, err)) {
            return NULL;
        }
    }
    return STEAL(connection);
}

static void release(struct transport *transport, struct connection *owned_connection)
{
    pthread_mutex_lock(&transport->lock);
    if (transport->idle_count < MOST_IDLE) {
        transport->idle[transport->idle_count++] = STEAL(owned_connection);
    }
    pthread_mutex_unlock(&transport->lock);
    connection_free(owned_connection);
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

bool transport_new(const struct settings *settings, struct transport **out, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    AUTO(transport_cleanup) struct transport *transport = memory_new(sizeof *transport);

    pthread_once(&once, start_libcurl);
    pthread_mutex_init(&transport->lock, NULL);
    if (!endpoint_init(&transport->endpoint, settings, err) ||
        !credentials_new(settings, &transport->credentials, err) ||
        !credentials_log_in(transport->credentials, err)) {
        return false;
    }
    *out = STEAL(transport);
    return true;
}

void transport_free(struct transport *transport)
{
    if (transport != NULL) {
        close_idle(transport);
        credentials_free(transport->credentials);
        endpoint_done(&transport->endpoint);
        pthread_mutex_destroy(&transport->lock);
        free(transport);
    }
}

static bool perform(struct transport *transport, struct connection *connection,
                    const struct request *request, struct response *response, struct error *err)
{
    const struct endpoint *endpoint = &transport->endpoint;
    CURL *curl = connection->curl;
    struct sink sink = {.transport = transport,
                        .request = request,
                        .response = response,
                        .curl = curl,
                        .why_barred = err};
    int64_t left_ms = request->deadline_ms - clock_now_ms();
    AUTO_TEXT struct text url = {0};
    /* libcurl only reads the list, so this request's headers can go in front from the stack. */
    char accept_line[256];
    char type_line[128];
    struct curl_slist accept = {accept_line, connection->headers};
    struct curl_slist type = {type_line, &accept};

    snprintf(accept_line, sizeof accept_line, "Accept: %s",
             text_or(request->accept, "application/json"));
    snprintf(type_line, sizeof type_line, "Content-Type: %s",
             text_or(request->content_type, "application/json"));
    text_printf(&url, "%s%s", endpoint->base_url, request->path);
    curl_easy_setopt(curl, CURLOPT_URL, url.data);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->body != NULL ? &type : &accept);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    if (request->body == NULL) {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, response);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &sink);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, &sink);
    /* To libcurl, 0 means no deadline. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, left_ms > 0 ? (long)left_ms : 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(curl);
    /* libcurl also reports progress as it closes a connection, when the sink is long gone. */
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    if (sink.was_barred) {
        return false;
    }
    if (response->too_large) {
        return error_set(err, "the response is larger than the limit of %zu MiB",
                         limit_of(request) / MIB);
    }
    if (response->was_cut_off) {
        return error_set(err, "%s: the connection ended before the answer to a write",
                         endpoint->settings->server);
    }
    if (result != CURLE_OK && !sink.hung_up) {
        /* A proxy's refusal is an error in receiving too, and its password must not be tried again.
         */
        response->was_cut_off =
            response->was_sent ? result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR ||
                                     result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE
                               : result == CURLE_SSL_CONNECT_ERROR;
        return error_set(err, "%s: %s", endpoint->settings->server,
                         text_or(connection->problem, curl_easy_strerror(result)));
    }
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->code);
    return true;
}

static bool exchange(struct transport *transport, const struct request *request,
                     struct response *response, struct error *err)
{
    curl_off_t retry_after_s = 0;

    text_truncate(&response->body, 0);
    *response = (struct response){.body = response->body, .retry_after_ms = -1};
    if (clock_now_ms() >= request->deadline_ms || is_cancelled(transport)) {
        return error_set(err, "timed out before the API server could be asked");
    }
    AUTO(connection_cleanup)
    struct connection *connection = acquire(transport, request->deadline_ms, err);
    if (connection == NULL) {
        return false;
    }
    bool answered = perform(transport, connection, request, response, err);
    if (response->code == 401) {
        credentials_reject(transport->credentials, connection->generation);
    }
    if (!answered || response->code == 401) {
        /* The idle ones lead to the same dead server, or show the same stale certificate. */
        close_idle(transport);
        return answered;
    }
    curl_easy_getinfo(connection->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    if (retry_after_s > 0) {
        response->retry_after_ms =
            1000 * (retry_after_s < LONGEST_RETRY_AFTER_S ? retry_after_s : LONGEST_RETRY_AFTER_S);
    }
    release(transport, STEAL(connection));
    return true;
}

static enum kube_status explain(struct response *response, struct error *err)
{
    static const struct shape details[] = {{"name", NULL}, {0}};
    static const struct shape shape[] = {{"message", NULL}, {"details", details}, {0}};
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

    while (until_ms < request->deadline_ms && !is_cancelled(transport) &&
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
    struct kube_patience *patience = transport->endpoint.settings->patience;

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
    if (status == KUBE_FAILED && response->code == 0 && is_cancelled(transport)) {
        error_write(err, *patience->is_interrupted ? "interrupted" : "no longer waited for");
    }
    return status;
}
