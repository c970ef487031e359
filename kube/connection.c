#include "kube/connection.h"

#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"

enum {
    LONGEST_RETRY_AFTER_S = 3600,
    NUDGE_MS = 500,
};

/* Where one exchange's response goes. */
struct sink {
    const struct endpoint *endpoint;
    const struct request *request;
    struct response *response;
    CURL *curl;
    struct error *why_barred;
    int64_t nudged_ms;
    bool hung_up;
    bool was_barred;
};

void response_done(struct response *response)
{
    text_done(&response->body);
}

static size_t limit_of(const struct request *request)
{
    return request->most_bytes > 0 ? request->most_bytes : RESPONSE_LIMIT;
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
    struct kube_patience *patience = sink->endpoint->settings->options.patience;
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
    if (down == 0 && text_starts_with(sink->endpoint->proxy.url, "https:")) {
        nudge(sink);
    }
    return endpoint_is_given_up(sink->endpoint) || is_barred(sink);
}

static void add_header(struct connection *connection, const char *line)
{
    if (line != NULL) {
        connection->headers = memory_check(curl_slist_append(connection->headers, line));
    }
}

struct connection *connection_new(const struct endpoint *endpoint, const struct login *login,
                                  struct error *err)
{
    AUTO(connection_cleanup) struct connection *connection = memory_new(sizeof *connection);
    CURL *curl = memory_check(curl_easy_init());
    AUTO_FREE char *bearer =
        login->token != NULL ? text_format("Authorization: Bearer %s", login->token) : NULL;

    *connection = (struct connection){endpoint, login->generation, .curl = curl};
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
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, connection->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancelled);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, note_header);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, send_once);
    if (login->certificate != NULL) {
        if (!pem_file_make(&connection->certificate, login->certificate, err) ||
            !pem_file_make(&connection->key, login->key, err)) {
            return NULL;
        }
        curl_easy_setopt(curl, CURLOPT_SSLCERT, connection->certificate.path);
        curl_easy_setopt(curl, CURLOPT_SSLKEY, connection->key.path);
    }
    return STEAL(connection);
}

void connection_free(struct connection *connection)
{
    if (connection != NULL) {
        curl_easy_cleanup(connection->curl);
        curl_slist_free_all(connection->headers);
        pem_file_done(&connection->certificate);
        pem_file_done(&connection->key);
        free(connection);
    }
}

static CURLcode perform(struct connection *connection, struct sink *sink)
{
    const struct request *request = sink->request;
    CURL *curl = connection->curl;
    int64_t left_ms = request->deadline_ms - clock_now_ms();
    AUTO_FREE char *url = text_format(
        "%s%s", request->path[0] == '/' ? connection->endpoint->base_url : "", request->path);
    AUTO_FREE char *accept_line =
        text_format("Accept: %s", text_or(request->accept, "application/json"));
    AUTO_FREE char *type_line =
        text_format("Content-Type: %s", text_or(request->content_type, "application/json"));
    /* libcurl only reads the list, so this request's headers can go in front from the stack. */
    struct curl_slist accept = {accept_line, connection->headers};
    struct curl_slist type = {type_line, &accept};

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, request->body != NULL ? &type : &accept);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    if (request->body == NULL) {
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, (long)request->follows_redirects);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, sink->response);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, sink);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, sink);
    /* To libcurl, 0 means no deadline. */
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, left_ms > 0 ? (long)left_ms : 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode result = curl_easy_perform(curl);
    /* libcurl also reports progress as it closes a connection, when the sink is long gone. */
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    return result;
}

bool connection_exchange(struct connection *connection, const struct request *request,
                         struct response *response, struct error *err)
{
    const char *server = connection->endpoint->settings->server;
    struct sink sink = {connection->endpoint, request, response, connection->curl,
                        .why_barred = err};
    CURLcode result = perform(connection, &sink);
    curl_off_t retry_after_s = 0;

    if (sink.was_barred) {
        return false;
    }
    if (response->too_large) {
        return error_set(err, "the response is larger than the limit of %zu MiB",
                         limit_of(request) / MIB);
    }
    if (response->was_cut_off) {
        return error_set(err, "%s: the connection ended before the answer to a write", server);
    }
    if (result != CURLE_OK && !sink.hung_up) {
        /* A proxy's refusal is an error in receiving too. Its password must not be tried again. */
        response->was_cut_off =
            response->was_sent ? result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR ||
                                     result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE
                               : result == CURLE_SSL_CONNECT_ERROR;
        return error_set(err, "%s: %s", server,
                         text_or(connection->problem, curl_easy_strerror(result)));
    }
    curl_easy_getinfo(connection->curl, CURLINFO_RESPONSE_CODE, &response->code);
    curl_easy_getinfo(connection->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    if (retry_after_s > 0) {
        response->retry_after_ms = 1000 * clock_earlier(retry_after_s, LONGEST_RETRY_AFTER_S);
    }
    return true;
}
