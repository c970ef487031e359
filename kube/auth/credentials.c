#include "kube/auth/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "kube/auth/oidc.h"

enum {
    TOKEN_FILE_FRESH_MS = 30 * 1000,
    PLUGIN_TIMEOUT_MS = 60 * 1000,
    WATCHED_PLUGIN_TIMEOUT_MS = 15 * 60 * 1000,
    PLUGIN_REST_MS = 1000,
    INTERRUPT_POLL_MS = 200
};

struct credentials {
    const struct settings *settings;
    atomic_bool closing;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t plugin_finished;
    struct login login;
    int64_t refresh_at_ms;
    pthread_t plugin_thread;
    bool plugin_joinable;
    bool plugin_running;
    struct error plugin_error; /* empty unless the last run failed */
};

/* Needs the lock. May take the login's contents. */
static void adopt(struct credentials *credentials, struct login *login)
{
    struct login old = credentials->login;

    login->generation = old.generation;
    if (!text_equal(old.token, login->token) || !text_equal(old.certificate, login->certificate)) {
        login->generation++;
    }
    credentials->login = *login;
    *login = old;
}

void credentials_free(struct credentials *credentials)
{
    if (credentials == NULL) {
        return;
    }
    credentials->closing = true;
    if (credentials->plugin_joinable) {
        pthread_join(credentials->plugin_thread, NULL);
    }
    pthread_cond_destroy(&credentials->plugin_finished);
    login_done(&credentials->login);
    free(credentials);
}

/* A file that is being replaced leaves the old token in use. */
static bool read_token_file(struct credentials *credentials, struct error *err)
{
    const char *path = credentials->settings->token_file;
    AUTO_TEXT struct text contents = {0};

    if (!file_read(path, SETTINGS_FILE_LIMIT, &contents, err)) {
        return false;
    }
    while (contents.size > 0 && isspace((unsigned char)contents.data[contents.size - 1])) {
        text_truncate(&contents, contents.size - 1);
    }
    const char *token = contents.data + strspn(contents.data, " \t\r\n");
    if (token[0] == '\0' || !settings_fits_header(token)) {
        return error_set(err, "%s: a token file holds one line of text", path);
    }
    AUTO_LOGIN struct login login = {.token = text_copy(token)};
    adopt(credentials, &login);
    credentials->refresh_at_ms = clock_now_ms() + TOKEN_FILE_FRESH_MS;
    return true;
}

/* A person may have to find a browser and a second factor. */
static int64_t plugin_deadline_ms(const struct settings *settings)
{
    return clock_now_ms() +
           (settings->exec_shows_errors ? WATCHED_PLUGIN_TIMEOUT_MS : PLUGIN_TIMEOUT_MS);
}

static void *run_plugin(void *context)
{
    struct credentials *credentials = context;
    AUTO_LOGIN struct login login = {0};
    struct error err = {""};
    const struct settings *settings = credentials->settings;
    bool succeeded = settings->oidc_file != NULL ? oidc_log_in(settings, &login, &err)
                                                 : exec_run(settings, plugin_deadline_ms(settings),
                                                            &credentials->closing, &login, &err);

    AUTO_LOCK(&credentials->lock);
    if (succeeded) {
        adopt(credentials, &login);
    }
    credentials->refresh_at_ms = succeeded ? INT64_MAX : clock_now_ms() + PLUGIN_REST_MS;
    credentials->plugin_error = succeeded ? (struct error){""} : err;
    credentials->plugin_running = false;
    pthread_cond_broadcast(&credentials->plugin_finished);
    return NULL;
}

static bool plugin_is_due(const struct credentials *credentials)
{
    time_t expiry = credentials->login.expiry;

    return clock_now_ms() >= credentials->refresh_at_ms ||
           (credentials->plugin_error.message[0] == '\0' && expiry != 0 && time(NULL) >= expiry);
}

/* The plugin has a thread and a deadline of its own. One that is slower than a request's deadline
 * would otherwise be killed every time; this way it serves the requests that follow. */
static bool await_plugin(struct credentials *credentials, int64_t deadline_ms, struct error *err)
{
    const struct settings *settings = credentials->settings;

    if (settings->exec_argv == NULL && settings->oidc_file == NULL) {
        return true;
    }
    if (!credentials->plugin_running && plugin_is_due(credentials)) {
        if (credentials->plugin_joinable) {
            pthread_join(credentials->plugin_thread, NULL);
        }
        errno = pthread_create(&credentials->plugin_thread, NULL, run_plugin, credentials);
        credentials->plugin_joinable = credentials->plugin_running = errno == 0;
        if (!credentials->plugin_running) {
            return error_set(err, "starting a thread to log in: %s", strerror(errno));
        }
    }
    while (credentials->plugin_running) {
        if (settings_are_interrupted(settings)) {
            return error_set(err, "interrupted while logging in");
        }
        if (clock_now_ms() >= deadline_ms) {
            return settings->exec_argv != NULL
                       ? error_set(err, "timed out waiting for exec plugin %s",
                                   settings->exec_argv[0])
                       : error_set(err, "timed out waiting for the OIDC issuer");
        }
        clock_condition_wait(&credentials->plugin_finished, &credentials->lock,
                             clock_earlier(clock_now_ms() + INTERRUPT_POLL_MS, deadline_ms));
    }
    return credentials->plugin_error.message[0] == '\0' ||
           error_set(err, "%s", credentials->plugin_error.message);
}

bool credentials_new(const struct settings *settings, struct credentials **out, struct error *err)
{
    AUTO(credentials_cleanup) struct credentials *credentials = memory_new(sizeof *credentials);
    AUTO_LOGIN struct login login = {0};

    *credentials = (struct credentials){settings, .lock = PTHREAD_MUTEX_INITIALIZER,
                                        .login.token = text_copy(settings->token)};
    clock_condition_init(&credentials->plugin_finished);
    if ((settings->token_file != NULL && !read_token_file(credentials, err) &&
         settings->token == NULL) ||
        (settings->options.attended &&
         !credentials_get(credentials, plugin_deadline_ms(settings), &login, err))) {
        return false;
    }
    *out = STEAL(credentials);
    return true;
}

bool credentials_get(struct credentials *credentials, int64_t deadline_ms, struct login *out,
                     struct error *err)
{
    const struct login *login = &credentials->login;

    AUTO_LOCK(&credentials->lock);
    if (credentials->settings->token_file != NULL && clock_now_ms() >= credentials->refresh_at_ms) {
        read_token_file(credentials, &(struct error){0});
    }
    if (!await_plugin(credentials, deadline_ms, err)) {
        return false;
    }
    *out = (struct login){text_copy(login->token), text_copy(login->certificate),
                          text_copy(login->key), login->expiry, login->generation};
    return true;
}

void credentials_reject(struct credentials *credentials, uint64_t generation)
{
    AUTO_LOCK(&credentials->lock);
    if (generation == credentials->login.generation) {
        credentials->refresh_at_ms = 0;
    }
}
