#include "base/program.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
    QUOTED_BYTES = 800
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
    /* This process ignores SIGPIPE, which is what ends a program that prints too much. */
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

static bool run(const json_object *words, FILE *complaints, size_t limit, struct text *out,
                struct error *err)
{
    int output[2];
    pid_t child = 0;
    int status = 0;

    if (pipe(output) != 0) {
        return error_set(err, "no pipe for its output: %s", strerror(errno));
    }
    int fault = start(words, output, fileno(complaints), &child);
    close(output[1]);
    bool has_read = fault == 0 && file_read_descriptor(output[0], "its output", limit, out, err);
    close(output[0]);
    if (fault != 0) {
        return error_set(err, "cannot be run: %s; is it installed, and in PATH?", strerror(fault));
    }
    if (waitpid(child, &status, 0) != child) {
        return error_set(err, "its exit code is unknown: %s", strerror(errno));
    }
    return has_read && check_status(status, complaints, err);
}

bool program_run(const json_object *words, size_t limit, struct text *out, struct error *err)
{
    /* A second pipe could fill up while the first is being read. */
    FILE *complaints = tmpfile();
    bool has_run = complaints != NULL
                       ? run(words, complaints, limit, out, err)
                       : error_set(err, "no temporary file for its errors: %s", strerror(errno));

    if (complaints != NULL) {
        fclose(complaints);
    }
    return has_run || error_wrap(err, "%s", doc_string(doc_item(words, 0)));
}
