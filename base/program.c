#include "base/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    QUOTED_BYTES = 800,
    POLL_MS = 5,
    /* For output that stays open after the program's end: a daemon that it started may hold it. */
    LAST_WORDS_MS = 1000,
};

enum stream {
    OUTPUT,
    COMPLAINTS,
    STREAMS
};

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS has no header for it */

struct run {
    const struct program *program;
    pid_t child; /* 0 once it has ended */
    int status;
    struct pollfd pipes[STREAMS]; /* a closed one is -1 */
    struct text *printed[STREAMS];
};

/* The last of each name. It borrows the strings. */
static char **environment_new(char *const *variables)
{
    char *const *sources[] = {environ, variables};
    char **list = NULL;
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_LEN(sources); i++) {
        for (char *const *variable = sources[i]; variable != NULL && *variable != NULL;
             variable++) {
            size_t at = 0;

            while (at < count && strncmp(list[at], *variable, strcspn(*variable, "=") + 1) != 0) {
                at++;
            }
            if (at == count) {
                list = memory_grow(list, count++, sizeof *list);
            }
            list[at] = *variable;
        }
    }
    list = memory_grow(list, count, sizeof *list);
    list[count] = NULL;
    return list;
}

static bool spawn(struct run *run, const int ends[STREAMS], struct error *err)
{
    const struct program *program = run->program;
    AUTO_FREE char **environment = environment_new(program->variables);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[OUTPUT], STDOUT_FILENO);
    if (!program->shows_errors) {
        posix_spawn_file_actions_adddup2(&actions, ends[COMPLAINTS], STDERR_FILENO);
    }
    if (!program->reads_input) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    /* It must not inherit the signals that this process blocks or ignores. */
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                     (program->has_own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    int fault = posix_spawnp(&run->child, program->words[0], &actions, &attributes, program->words,
                             environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return fault == 0 || error_set(err, "cannot be run: %s. %s", strerror(fault),
                                   text_or(program->install_hint, "Is it installed, and in PATH?"));
}

static bool open_pipe(struct pollfd *ours, int *theirs, struct error *err)
{
    int ends[2];

    if (pipe(ends) != 0) {
        return error_set(err, "no pipe for its output: %s", strerror(errno));
    }
    /* macOS has no pipe2. */
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *ours = (struct pollfd){ends[0], .events = POLLIN};
    *theirs = ends[1];
    return true;
}

static bool start(struct run *run, struct error *err)
{
    int ends[STREAMS] = {-1, -1};
    bool has_started = open_pipe(&run->pipes[OUTPUT], &ends[OUTPUT], err) &&
                       open_pipe(&run->pipes[COMPLAINTS], &ends[COMPLAINTS], err) &&
                       spawn(run, ends, err);

    for (size_t i = 0; i < STREAMS && ends[i] >= 0; i++) {
        close(ends[i]);
    }
    return has_started;
}

/* False if nothing came for that long. */
static bool read_pipes(struct run *run, int wait_ms)
{
    int ready = poll(run->pipes, STREAMS, wait_ms);

    for (size_t i = 0; i < STREAMS && ready > 0; i++) {
        char bytes[16 * KIB];

        if (run->pipes[i].revents == 0) {
            continue;
        }
        ssize_t size = read(run->pipes[i].fd, bytes, sizeof bytes);
        if (size > 0) {
            text_append_bytes(run->printed[i], bytes, (size_t)size);
        } else {
            close(run->pipes[i].fd);
            run->pipes[i].fd = -1;
        }
    }
    return ready != 0;
}

static bool check_limits(const struct run *run, struct error *err)
{
    const struct program *program = run->program;

    if (run->printed[OUTPUT]->size + run->printed[COMPLAINTS]->size > program->output_limit) {
        return error_set(err, "wrote more than %zu MiB", program->output_limit / MIB);
    }
    return (clock_now_ms() < program->deadline_ms &&
            (program->cancelled == NULL || !*program->cancelled)) ||
           error_set(err, "was stopped at its time limit");
}

static bool await_end(struct run *run, struct error *err)
{
    while (check_limits(run, err)) {
        pid_t ended = run->child != 0 ? waitpid(run->child, &run->status, WNOHANG) : 0;
        bool is_open = run->pipes[OUTPUT].fd >= 0;

        if (ended < 0) {
            return error_set(err, "its exit code is unknown: %s", strerror(errno));
        }
        run->child = ended > 0 ? 0 : run->child;
        if (run->child != 0) {
            read_pipes(run, is_open ? POLL_MS : 1);
        } else if (!read_pipes(run, is_open ? LAST_WORDS_MS : 0)) {
            return true;
        }
    }
    if (run->child != 0) {
        kill(run->program->has_own_group ? -run->child : run->child, SIGKILL);
        waitpid(run->child, NULL, 0);
    }
    return false;
}

static bool check_status(int status, struct error *err)
{
    if (WIFSIGNALED(status)) {
        return error_set(err, "was killed by signal %d", WTERMSIG(status));
    }
    return WEXITSTATUS(status) == 0 || error_set(err, "exited with %d", WEXITSTATUS(status));
}

static void keep_quotable(const char *quotable, struct text *complaints)
{
    AUTO_FREE char *all = text_steal(complaints);
    regex_t pattern;
    regmatch_t match;

    memory_check(regcomp(&pattern, quotable, REG_EXTENDED | REG_NEWLINE) == 0 ? all : NULL);
    for (const char *at = all; regexec(&pattern, at, 1, &match, 0) == 0; at += match.rm_eo) {
        text_printf(complaints, "%.*s ... ", (int)(match.rm_eo - match.rm_so), at + match.rm_so);
    }
    regfree(&pattern);
    text_append(complaints, "(the rest may hold a secret; run it yourself to see it)");
}

/* The end of them, since warnings come before the error; on one line. Always false. */
static bool quote(const struct text *complaints, struct error *err)
{
    AUTO_TEXT struct text message = {0};
    const char *gap = ": ";

    text_append(&message, err->message);
    for (size_t i = complaints->size > QUOTED_BYTES ? complaints->size - QUOTED_BYTES : 0;
         i < complaints->size; i++) {
        if (isspace((unsigned char)complaints->data[i])) {
            gap = text_or(gap, " ");
        } else {
            text_printf(&message, "%s%c", gap, complaints->data[i]);
            gap = "";
        }
    }
    return error_set(err, "%s", message.data);
}

bool program_run(const struct program *program, struct text *out, struct error *err)
{
    AUTO_TEXT struct text complaints = {0};
    struct run run = {program, .pipes = {{.fd = -1}, {.fd = -1}}, .printed = {out, &complaints}};
    bool has_succeeded = start(&run, err) && await_end(&run, err) && check_status(run.status, err);

    for (size_t i = 0; i < STREAMS; i++) {
        if (run.pipes[i].fd >= 0) {
            close(run.pipes[i].fd);
        }
    }
    if (!has_succeeded && complaints.size > 0 && program->quotable != NULL) {
        keep_quotable(program->quotable, &complaints);
    }
    return has_succeeded || quote(&complaints, err);
}
