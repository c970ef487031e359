#include "kube/auth/oidc.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/table.h"
#include "base/yaml/reader.h"
#include "kube/auth/kubeconfig_edit.h"
#include "kube/endpoint.h"
#include "kube/url.h"

enum {
    ISSUER_TIMEOUT_MS = 20 * 1000,
    EXPIRES_EARLY_S = 10
};

/* When it is due for renewal, which for anything but a JWT is long ago. */
static time_t expiry_of(const char *token)
{
    const char *dot = strchr(text_or(token, ""), '.');
    const char *claims = dot != NULL ? dot + 1 : "";
    int size = (int)strcspn(claims, ".");
    AUTO_FREE char *padded = text_format("%.*s%.*s", size, claims, (4 - size % 4) % 4, "===");
    AUTO_TEXT struct text plain = {0};

    for (char *at = padded; *at != '\0'; at++) {
        *at = (char)(*at == '-' ? '+' : *at == '_' ? '/' : *at);
    }
    (void)base64_decode(padded, &plain);
    AUTO_JSON json_object *doc = doc_parse_printed(plain.data);
    int64_t expiry = json_object_get_int64(doc_at(doc, "exp"));
    return expiry > EXPIRES_EARLY_S ? (time_t)(expiry - EXPIRES_EARLY_S) : 1;
}

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    struct text *body = context;

    text_append_bytes(body, bytes, size * count);
    return body->size <= SETTINGS_FILE_LIMIT ? size * count : 0;
}

/* One exchange with the issuer. Set the first three. */
struct question {
    const char *url;
    const char *form;        /* NULL for a GET */
    const char *basic_login; /* or NULL */
    long code;
    json_object *answer;
};

static void question_done(struct question *question)
{
    json_object_put(question->answer);
}

static bool ask(const json_object *config, struct question *question, struct error *err)
{
    AUTO(settings_done)
    struct settings issuer = {
        .server = text_format("%.*s", (int)strcspn(question->url, "?#"), question->url),
        .authority.path = text_copy(doc_string_at(config, "idp-certificate-authority")),
        .basic_login = text_copy(question->basic_login)};
    AUTO(endpoint_done) struct endpoint endpoint = {0};
    AUTO_TEXT struct text authority = {0};
    AUTO_TEXT struct text body = {0};
    char problem[CURL_ERROR_SIZE] = "";

    if (!base64_decode(doc_string_at(config, "idp-certificate-authority-data"), &authority)) {
        return error_set(err, "idp-certificate-authority-data is not base64");
    }
    issuer.authority.data = text_copy(text_or(authority.data, NULL));
    if (!endpoint_init(&endpoint, &issuer, err)) {
        return error_wrap(err, "the issuer");
    }
    CURL *curl = memory_check(curl_easy_init());
    endpoint_configure(&endpoint, curl);
    curl_easy_setopt(curl, CURLOPT_URL, question->url);
    if (question->form != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, question->form);
    }
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "holdfast/" HOLDFAST_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, question->form == NULL ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ISSUER_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
    CURLcode result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &question->code);
    curl_easy_cleanup(curl);
    question->answer = doc_parse_printed(body.data);
    if (result != CURLE_OK) {
        return error_set(err, "%s: %s", issuer.server,
                         text_or(problem, curl_easy_strerror(result)));
    }
    /* Not its description, which may quote the token. */
    return question->code == 200 ||
           error_set(err, "%s answered %ld %.40s", issuer.server, question->code,
                     text_or(doc_string_at(question->answer, "error"), "and no token"));
}

/* Issuers differ in where they want the client's name and secret: in a header, or in the form. */
static bool ask_for_tokens(const json_object *config, const char *url, json_object **out,
                           struct error *err)
{
    AUTO_TEXT struct text form = {0};
    AUTO_TEXT struct text login = {0};
    const char *id = text_or(doc_string_at(config, "client-id"), "");
    const char *secret = text_or(doc_string_at(config, "client-secret"), "");

    text_append(&form, "?grant_type=refresh_token");
    url_append_query(&form, "refresh_token", doc_string_at(config, "refresh-token"));
    url_append_escaped(&login, id);
    text_append(&login, ":");
    url_append_escaped(&login, secret);
    AUTO(question_done) struct question first = {url, form.data + 1, .basic_login = login.data};
    bool is_granted = ask(config, &first, err);
    if (is_granted || first.code < 400) {
        *out = STEAL(first.answer);
        return is_granted;
    }
    url_append_query(&form, "client_id", id);
    url_append_query(&form, "client_secret", secret);
    AUTO(question_done) struct question second = {url, .form = form.data + 1};
    is_granted = ask(config, &second, err);
    *out = STEAL(second.answer);
    return is_granted;
}

static bool renew(const struct settings *settings, json_object *config, struct error *err)
{
    const char *issuer = text_or(doc_string_at(config, "idp-issuer-url"), "");
    AUTO_FREE char *url = text_format("%s%s.well-known/openid-configuration", issuer,
                                      text_ends_with(issuer, "/") ? "" : "/");
    AUTO(question_done) struct question discovery = {.url = url};
    AUTO_JSON json_object *tokens = NULL;
    AUTO_JSON json_object *changes = doc_object_new();

    if (issuer[0] == '\0' || text_is_empty(doc_string_at(config, "refresh-token"))) {
        return error_set(err, "it needs a refresh-token and an idp-issuer-url; log in again");
    }
    if (!kubeconfig_check_editable(settings->oidc_file, err) || !ask(config, &discovery, err) ||
        !ask_for_tokens(config, text_or(doc_string_at(discovery.answer, "token_endpoint"), ""),
                        &tokens, err)) {
        return false;
    }
    const char *id_token = text_or(doc_string_at(tokens, "id_token"), NULL);
    doc_set_string(config, "id-token", id_token);
    doc_set_string(changes, "id-token", id_token);
    doc_set_string(changes, "refresh-token", text_or(doc_string_at(tokens, "refresh_token"), NULL));
    return kubeconfig_edit_provider(settings->oidc_file, settings->oidc_user, changes, err) &&
           (id_token != NULL ||
            error_set(err, "the issuer gave no id_token; log in with the scope openid"));
}

/* Reads the file anew, since kubectl or another context may have renewed the token. */
static bool log_in(const struct settings *settings, struct login *out, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;

    if (!yaml_read_file(settings->oidc_file, &doc, err)) {
        return false;
    }
    json_object *config = kubeconfig_provider_at(doc, settings->oidc_user);
    if (expiry_of(doc_string_at(config, "id-token")) <= time(NULL) &&
        !renew(settings, config, err)) {
        return error_wrap(err, "renewing its id-token");
    }
    const char *token = doc_string_at(config, "id-token");
    *out = (struct login){text_copy(token), .expiry = expiry_of(token)};
    return settings_fits_header(token) ||
           error_set(err, "its id-token holds a line break or another control character");
}

/* Contexts that share a user take turns, and a slow issuer holds up no other user. */
static pthread_mutex_t *turn_of(const char *user)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table turns;

    pthread_mutex_lock(&lock);
    if (!table_has(&turns, user)) {
        table_put(&turns, user, memory_new(sizeof(pthread_mutex_t)));
        pthread_mutex_init(table_get(&turns, user), NULL);
    }
    pthread_mutex_t *turn = table_get(&turns, user);
    pthread_mutex_unlock(&lock);
    return turn;
}

bool oidc_log_in(const struct settings *settings, struct login *out, struct error *err)
{
    pthread_mutex_t *turn = turn_of(settings->oidc_user);
    int64_t asked_ms = clock_now_ms();

    pthread_mutex_lock(turn);
    /* Or many contexts would each wait out a dead issuer, one after the other. */
    bool is_late =
        settings_are_interrupted(settings) || clock_now_ms() - asked_ms >= ISSUER_TIMEOUT_MS;
    bool succeeded =
        is_late ? error_set(err, "gave up waiting for its issuer") : log_in(settings, out, err);
    pthread_mutex_unlock(turn);
    return succeeded || error_wrap(err, "OIDC user %s", settings->oidc_user);
}
