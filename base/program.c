#include "base/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    QUOTED_BYTES = 800,
    POLL_MS = 100,
    NO_STATUS = -1,
};

/* NOLINTNEXTLINE(readability-redundant-declaration): POSIX puts it in no header. */
extern char **environ;

/* Returns an errno, or 0. */
static int start(const json_object *words, const int output[2], int complaints, pid_t *child)
{
    AUTO_FREE char **argv = memory_new((doc_count(words) + 1) * sizeof *argv);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    DOC_EACH_ITEM (word, words) {
        argv[word.index] = (char *)doc_string(word.value);
    }
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclose(&actions, output[0]);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* This process ignores SIGPIPE, which is what ends the helpers of a killed program. */
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int result = posix_spawnp(child, text_or(argv[0], ""), &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

/* The end of it, since warnings come before the error; on one line. */
static void append_complaints(FILE *complaints, struct text *out)
{
    const char *gap = ": ";

    if (fseek(complaints, -QUOTED_BYTES, SEEK_END) != 0) {
        fseek(complaints, 0, SEEK_SET);
    }
    for (int byte = fgetc(complaints); byte != EOF; byte = fgetc(complaints)) {
        if (isspace(byte)) {
            gap = gap[0] != '\0' ? gap : " ";
        } else {
            text_printf(out, "%s%c", gap, byte);
            gap = "";
        }
    }
}

static bool check_status(int status, FILE *complaints, struct error *err)
{
    AUTO_TEXT struct text said = {0};

    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) {
        return true;
    }
    append_complaints(complaints, &said);
    return error_set(err, "%s %d%s", WIFEXITED(status) ? "exited with" : "was killed by signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                     text_string(&said));
}

static bool check_time(int64_t deadline_ms, struct error *err)
{
    return clock_now_ms() < deadline_ms || error_set(err, "was stopped at its time limit");
}

static bool read_output(int descriptor, size_t limit, int64_t deadline_ms, struct text *out,
                        struct error *err)
{
    text_done(out);
    text_append(out, "");
    while (check_time(deadline_ms, err)) {
        char bytes[16 * KIB];

        if (poll(&(struct pollfd){descriptor, .events = POLLIN}, 1, POLL_MS) <= 0) {
            continue;
        }
        ssize_t size = read(descriptor, bytes, sizeof bytes);
        if (size == 0) {
            return true;
        }
        if (size < 0 && errno != EINTR) {
            return error_set(err, "its output: %s", strerror(errno));
        }
        text_append_bytes(out, bytes, size > 0 ? (size_t)size : 0);
        if (out->size > limit) {
            return error_set(err, "its output: larger than the limit of %zu bytes", limit);
        }
    }
    return false;
}

/* A program may close its output and go on. */
static bool await_exit(pid_t child, int64_t deadline_ms, int *status, struct error *err)
{
    while (waitpid(child, status, WNOHANG) == 0) {
        if (!check_time(deadline_ms, err)) {
            return false;
        }
        poll(NULL, 0, 1);
    }
    return true;
}

static bool run(const json_object *words, FILE *complaints, size_t limit, int64_t deadline_ms,
                struct text *out, struct error *err)
{
    int output[2];
    pid_t child = 0;
    int status = NO_STATUS;

    if (pipe(output) != 0) {
        return error_set(err, "no pipe for its output: %s", strerror(errno));
    }
    int fault = start(words, output, fileno(complaints), &child);
    close(output[1]);
    bool has_read = fault == 0 && read_output(output[0], limit, deadline_ms, out, err);
    close(output[0]);
    if (fault != 0) {
        return error_set(err, "cannot be run: %s; is it installed, and in PATH?", strerror(fault));
    }
    if (!has_read || !await_exit(child, deadline_ms, &status, err)) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return false;
    }
    return status != NO_STATUS ? check_status(status, complaints, err)
                               : error_set(err, "its exit code is unknown: %s", strerror(errno));
}

bool program_run(const json_object *words, size_t limit, int64_t timeout_ms, struct text *out,
                 struct error *err)
{
    /* A second pipe could fill up while the first is being read. */
    FILE *complaints = tmpfile();
    bool has_run = complaints != NULL
                       ? run(words, complaints, limit, clock_now_ms() + timeout_ms, out, err)
                       : error_set(err, "no temporary file for its errors: %s", strerror(errno));

    if (complaints != NULL) {
        fclose(complaints);
    }
    return has_run || error_wrap(err, "%s", doc_string(doc_item(words, 0)));
}
