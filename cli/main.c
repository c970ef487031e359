#include <signal.h>

#include "base/log_queue.h"
#include "cli/commands.h"

static void print_usage(FILE *out)
{
    fputs("Holdfast keeps what Kubernetes operators manage true to its owner.\n\n"
          "Usage: holdfast COMMAND [flags]\n\nCommands:\n",
          out);
    for (size_t i = 0; commands[i] != NULL; i++) {
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\nholdfast COMMAND --help lists a command's flags; --version prints the version.\n",
          out);
}

static void print_error(const char *command, const struct error *err)
{
    AUTO_FREE char *line = text_printable_new(err->message);

    fprintf(stderr, "holdfast%s%s: %s\n", command[0] != '\0' ? " " : "", command, line);
}

static int run(const struct command *command, char **words)
{
    AUTO(arguments_done) struct arguments arguments = {0};
    struct error err = {""};

    if (!arguments_parse(command, words, &arguments, &err)) {
        print_error(command->name, &err);
        fprintf(stderr, "See holdfast %s --help.\n", command->name);
        return EXIT_ERROR;
    }
    if (arguments_has(&arguments, "help")) {
        command_print_help(command, stdout);
        return EXIT_CLEAN;
    }
    int status = command->run(&arguments, &err);
    log_queue_flush();
    if (status == EXIT_ERROR && err.message[0] != '\0') {
        print_error(command->name, &err);
    }
    return status;
}

static int dispatch(int argc, char **argv)
{
    struct error err;

    if (argc < 2) {
        print_usage(stderr);
        return EXIT_ERROR;
    }
    if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h") || text_equal(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_CLEAN;
    }
    if (text_equal(argv[1], "--version") || text_equal(argv[1], "version")) {
        puts("holdfast " HOLDFAST_VERSION);
        return EXIT_CLEAN;
    }
    for (size_t i = 0; commands[i] != NULL; i++) {
        if (text_equal(argv[1], commands[i]->name)) {
            return run(commands[i], argv + 2);
        }
    }
    error_write(&err, "unknown command \"%s\"; see holdfast --help", argv[1]);
    print_error("", &err);
    return EXIT_ERROR;
}

int main(int argc, char **argv)
{
    /* A peer that hangs up is an error for one write, not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fputs("holdfast: cannot write to standard output\n", stderr);
        return EXIT_ERROR;
    }
    return status;
}
