#include "kube/auth/oidc.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/json/skim.h"
#include "base/path.h"
#include "base/thread.h"
#include "base/yaml/reader.h"
#include "kube/auth/kubeconfig_edit.h"
#include "kube/connection.h"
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
    AUTO_JSON json_object *doc = skim_tree_new(plain.data);
    int64_t expiry = json_object_get_int64(doc_at(doc, "exp"));
    return expiry > EXPIRES_EARLY_S ? (time_t)(expiry - EXPIRES_EARLY_S) : 1;
}

static bool read_authority(const json_object *config, struct pem_file *out, struct error *err)
{
    AUTO_TEXT struct text data = {0};

    if (!base64_decode(doc_string_at(config, "idp-certificate-authority-data"), &data)) {
        return error_set(err, "idp-certificate-authority-data is not base64");
    }
    out->path =
        data.size == 0 ? text_copy(doc_string_at(config, "idp-certificate-authority")) : NULL;
    return data.size == 0 || pem_file_make(out, data.data, err);
}

/* A GET, or a POST of the form. Gives the answer's code, or 0; any but 200 sets the error. */
static long ask(const json_object *config, const char *url, const char *form,
                const char *basic_login, json_object **out, struct error *err)
{
    AUTO(settings_done)
    struct settings issuer = {.server = text_format("%.*s", (int)strcspn(url, "?#"), url),
                              .basic_login = text_copy(basic_login)};
    AUTO(endpoint_done) struct endpoint endpoint = {0};
    AUTO_RESPONSE struct response response = {0};
    struct request request = {form != NULL ? "POST" : NULL,
                              url,
                              .content_type = "application/x-www-form-urlencoded",
                              form,
                              clock_now_ms() + ISSUER_TIMEOUT_MS,
                              SETTINGS_FILE_LIMIT,
                              .follows_redirects = form == NULL};

    if (!read_authority(config, &issuer.authority, err) ||
        !endpoint_init(&endpoint, &issuer, err)) {
        error_prefix(err, "the issuer");
        return 0;
    }
    AUTO(connection_cleanup)
    struct connection *connection = connection_new(&endpoint, &(struct login){0}, err);
    if (!connection_exchange(connection, &request, &response, err)) {
        return 0;
    }
    AUTO_JSON json_object *answer = skim_tree_new(response.body.data);
    if (response.code == 200) {
        *out = STEAL(answer);
    } else {
        /* Not its description, which may quote the token. */
        error_write(err, "%s answered %ld %.40s", issuer.server, response.code,
                    text_or(doc_string_at(answer, "error"), "and no token"));
    }
    return response.code;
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
    long code = ask(config, url, form.data + 1, login.data, out, err);
    if (code < 400) {
        return code == 200;
    }
    url_append_query(&form, "client_id", id);
    url_append_query(&form, "client_secret", secret);
    return ask(config, url, form.data + 1, NULL, out, err) == 200;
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

    AUTO_LOCK(&turn);
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    (void)flock(folder, LOCK_EX);
    /* Or many contexts would each wait out a stuck issuer, one after the other. */
    bool is_late = settings_are_interrupted(settings) || clock_now_ms() >= late_ms;
    bool succeeded = read_anew(settings, config, err) &&
                     (is_fresh(doc_string_at(*config, "id-token")) ||
                      (is_late ? error_set(err, "gave up waiting for its turn")
                               : renew(settings, *config, url, err)));
    close(folder);
    return succeeded;
}

/* The issuer is first asked out of turn, so that a dead one holds up no other user. */
static bool refresh(const struct settings *settings, json_object **config, struct error *err)
{
    const char *issuer = text_or(doc_string_at(*config, "idp-issuer-url"), "");
    AUTO_FREE char *url = text_format("%s%s.well-known/openid-configuration", issuer,
                                      text_ends_with(issuer, "/") ? "" : "/");
    AUTO_JSON json_object *discovery = NULL;

    if (issuer[0] == '\0' || text_is_empty(doc_string_at(*config, "refresh-token"))) {
        return error_set(err, "it needs a refresh-token and an idp-issuer-url; log in again");
    }
    return ask(*config, url, NULL, NULL, &discovery, err) == 200 &&
           renew_in_turn(settings, config, text_or(doc_string_at(discovery, "token_endpoint"), ""),
                         err);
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
