#include "kube/auth/oidc.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/path.h"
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

static bool renew(const struct settings *settings, json_object *config, const char *url,
                  struct error *err)
{
    AUTO_JSON json_object *tokens = NULL;
    AUTO_JSON json_object *changes = doc_object_new();

    if (!kubeconfig_check_editable(settings->oidc_file, err) ||
        !ask_for_tokens(config, url, &tokens, err)) {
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

static bool is_fresh(const char *token)
{
    return expiry_of(token) > time(NULL);
}

/* kubectl or another context may have renewed the token. Replaces *config. */
static bool read_anew(const struct settings *settings, json_object **config, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;
    bool is_read = yaml_read_file(settings->oidc_file, &doc, err);

    json_object_put(*config);
    *config = doc_share(kubeconfig_provider_at(doc, settings->oidc_user));
    return is_read;
}

/* An issuer that is shown a refresh token twice may revoke its successor. So threads take turns,
 * and processes too where the folder can be locked; the file itself gets replaced. */
static bool renew_in_turn(const struct settings *settings, json_object **config, const char *url,
                          struct error *err)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    AUTO_FREE char *path = path_folder_new(settings->oidc_file);
    int64_t late_ms = clock_now_ms() + ISSUER_TIMEOUT_MS;

    pthread_mutex_lock(&turn);
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    (void)flock(folder, LOCK_EX);
    /* Or many contexts would each wait out a stuck issuer, one after the other. */
    bool is_late = settings_are_interrupted(settings) || clock_now_ms() >= late_ms;
    bool succeeded = read_anew(settings, config, err) &&
                     (is_fresh(doc_string_at(*config, "id-token")) ||
                      (is_late ? error_set(err, "gave up waiting for its turn")
                               : renew(settings, *config, url, err)));
    close(folder);
    pthread_mutex_unlock(&turn);
    return succeeded;
}

/* The issuer is first asked out of turn, so that a dead one holds up no other user. */
static bool refresh(const struct settings *settings, json_object **config, struct error *err)
{
    const char *issuer = text_or(doc_string_at(*config, "idp-issuer-url"), "");
    AUTO_FREE char *url = text_format("%s%s.well-known/openid-configuration", issuer,
                                      text_ends_with(issuer, "/") ? "" : "/");
    AUTO(question_done) struct question discovery = {.url = url};

    if (issuer[0] == '\0' || text_is_empty(doc_string_at(*config, "refresh-token"))) {
        return error_set(err, "it needs a refresh-token and an idp-issuer-url; log in again");
    }
    return ask(*config, &discovery, err) &&
           renew_in_turn(settings, config,
                         text_or(doc_string_at(discovery.answer, "token_endpoint"), ""), err);
}

bool oidc_log_in(const struct settings *settings, struct login *out, struct error *err)
{
    AUTO_JSON json_object *config = NULL;

    /* A kubeconfig that came through a pipe cannot be read again. */
    if ((path_is_file(settings->oidc_file) || !is_fresh(settings->token)) &&
        !(read_anew(settings, &config, err) &&
          (is_fresh(doc_string_at(config, "id-token")) || refresh(settings, &config, err)))) {
        return error_wrap(err, "OIDC user %s: renewing its id-token", settings->oidc_user);
    }
    const char *token = text_or(doc_string_at(config, "id-token"), settings->token);
    *out = (struct login){text_copy(token), .expiry = expiry_of(token)};
    return settings_fits_header(token) ||
           error_set(err, "OIDC user %s: its id-token holds a control character",
                     settings->oidc_user);
}
