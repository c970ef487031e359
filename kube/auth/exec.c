#include "kube/auth/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/terminal.h"
#include "kube/auth/memfile.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS has no header for it */

enum {
    POLL_MS = 5,
    QUOTED_BYTES = 500
};

/* Files, not pipes, which a daemon that the plugin starts would hold open. */
struct run {
    pid_t child;
    bool has_own_group;
    struct memfile output;
    struct memfile complaints;
};

static void run_done(struct run *run)
{
    memfile_done(&run->output);
    memfile_done(&run->complaints);
}

void login_done(struct login *login)
{
    free(login->token);
    free(login->certificate);
    free(login->key);
    *login = (struct login){0};
}

static bool is_set_in(char *const *list, const char *variable)
{
    size_t size = strcspn(variable, "=") + 1;

    for (; *list != NULL; list++) {
        if (strncmp(*list, variable, size) == 0) {
            return true;
        }
    }
    return false;
}

static char **environment_new(char *const *extra)
{
    char **list = NULL;

    for (char **own = environ; *own != NULL; own++) {
        if (!is_set_in(extra, *own)) {
            settings_append(&list, text_copy(*own));
        }
    }
    for (; *extra != NULL; extra++) {
        if (!is_set_in(extra + 1, *extra)) {
            settings_append(&list, text_copy(*extra));
        }
    }
    return list;
}

static bool start(const struct settings *settings, struct run *run, struct error *err)
{
    char **environment = environment_new(settings->exec_env);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, run->output.descriptor, STDOUT_FILENO);
    if (!settings->exec_shows_errors) {
        posix_spawn_file_actions_adddup2(&actions, run->complaints.descriptor, STDERR_FILENO);
    }
    if (!settings->exec_reads_input) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    /* The plugin must not inherit the signals that this process blocks or ignores. It gets a
     * process group, so that the children of a script die with it. At a terminal it stays in ours,
     * the only one that may read there and that Ctrl-C reaches. */
    run->has_own_group = !settings->exec_shows_errors;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                     (run->has_own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    int result = posix_spawnp(&run->child, settings->exec_argv[0], &actions, &attributes,
                              settings->exec_argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    settings_free_list(environment);
    return result == 0 || error_set(err, "%s%s%s", strerror(result),
                                    settings->exec_install_hint != NULL ? ". " : "",
                                    text_or(settings->exec_install_hint, ""));
}

static bool is_overfull(const struct memfile *file)
{
    struct stat status;

    return fstat(file->descriptor, &status) != 0 || (size_t)status.st_size > SETTINGS_FILE_LIMIT;
}

static bool await_exit(const struct run *run, int64_t deadline_ms, const atomic_bool *cancelled,
                       struct error *err)
{
    int status = 0;

    while (waitpid(run->child, &status, WNOHANG) == 0) {
        bool overfull = is_overfull(&run->output) || is_overfull(&run->complaints);

        if (overfull || *cancelled || clock_now_ms() >= deadline_ms) {
            kill(run->has_own_group ? -run->child : run->child, SIGKILL);
            waitpid(run->child, &status, 0);
            return error_set(err, "%s", overfull ? "wrote more than 1 MiB" : "timed out");
        }
        poll(NULL, 0, POLL_MS);
    }
    if (WIFSIGNALED(status)) {
        return error_set(err, "was killed by signal %d", WTERMSIG(status));
    }
    return WEXITSTATUS(status) == 0 || error_set(err, "exited with %d", WEXITSTATUS(status));
}

static bool quote_complaints(const struct run *run, struct error *err)
{
    char said[QUOTED_BYTES + 1] = "";
    ssize_t size = pread(run->complaints.descriptor, said, QUOTED_BYTES, 0);
    struct error cause = *err;

    while (size > 0 && said[size - 1] == '\n') {
        said[--size] = '\0';
    }
    return error_set(err, "%s%s%s", cause.message, size > 0 ? ": " : "", said);
}

static bool read_output(const struct run *run, const char *api_version, struct login *out,
                        struct error *err)
{
    AUTO_TEXT struct text output = {0};
    AUTO_JSON json_object *doc = NULL;
    time_t expiry = 0;

    lseek(run->output.descriptor, 0, SEEK_SET);
    if (!file_read_descriptor(run->output.descriptor, "its output", SETTINGS_FILE_LIMIT, &output,
                              err) ||
        !doc_parse(output.data, output.size, &doc, err)) {
        return false;
    }
    const char *token = text_or(doc_string_at(doc, "status", "token"), NULL);
    const char *certificate = text_or(doc_string_at(doc, "status", "clientCertificateData"), NULL);
    const char *key = text_or(doc_string_at(doc, "status", "clientKeyData"), NULL);
    const json_object *expires = doc_at(doc, "status", "expirationTimestamp");
    if (!text_equal(doc_string_at(doc, "apiVersion"), api_version)) {
        return error_set(err, "its output is not an ExecCredential of %s", api_version);
    }
    if ((certificate == NULL) != (key == NULL) || (token == NULL && key == NULL)) {
        return error_set(err, "its output needs a token, or a certificate and its key");
    }
    if (!settings_fits_header(token)) {
        return error_set(err, "its token holds a line break or another control character");
    }
    if (expires != NULL && !clock_parse(doc_string(expires), &expiry)) {
        return error_set(err, "its expirationTimestamp is not an RFC 3339 date");
    }
    *out = (struct login){text_copy(token), text_copy(certificate), text_copy(key), expiry};
    return true;
}

static bool run_to_end(const struct settings *settings, struct run *run, int64_t deadline_ms,
                       const atomic_bool *cancelled, struct error *err)
{
    /* Two plugins would take each other's answers. */
    static pthread_mutex_t input = PTHREAD_MUTEX_INITIALIZER;
    bool reads_input = settings->exec_reads_input;
    bool shows_errors = settings->exec_shows_errors;

    if (reads_input) {
        pthread_mutex_lock(&input);
    }
    if (shows_errors) {
        terminal_lend();
    }
    bool succeeded = start(settings, run, err) &&
                     (await_exit(run, deadline_ms, cancelled, err) || quote_complaints(run, err));
    if (shows_errors) {
        terminal_take_back();
    }
    if (reads_input) {
        pthread_mutex_unlock(&input);
    }
    return succeeded;
}

bool exec_run(const struct settings *settings, int64_t deadline_ms, const atomic_bool *cancelled,
              struct login *out, struct error *err)
{
    AUTO(run_done) struct run run = {0};

    return (memfile_open(&run.output, "", err) && memfile_open(&run.complaints, "", err) &&
            run_to_end(settings, &run, deadline_ms, cancelled, err) &&
            read_output(&run, settings->exec_api_version, out, err)) ||
           error_wrap(err, "exec plugin %s", settings->exec_argv[0]);
}
