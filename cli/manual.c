/* The manual page, made from the command table. */
#include "cli/commands.h"

static const struct flag flags[] = {{0}};

static void print_roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (; *text != '\0'; text++) {
        if (*text == '-' || *text == '\\') {
            putchar('\\');
        }
        putchar(*text);
    }
    fputs(after, stdout);
}

static void print_command(const struct command *command)
{
    print_roff(".SS \"", command->name, "");
    print_roff(command->operands != NULL ? " " : "", text_or(command->operands, ""), "\"\n");
    print_roff("", command->summary, "\n");
    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        puts(".TP");
        if (flag->letter != '\0') {
            printf("\\fB\\-%c\\fR, ", flag->letter);
        }
        print_roff("\\fB\\-\\-", flag->name, "\\fR");
        print_roff(" \\fI", text_or(flag->value_name, ""), "\\fR\n");
        print_roff("\\&", flag->help, flag->required ? " Required.\n" : "\n");
        if (flag->fallback != NULL) {
            print_roff("Default: ", flag->fallback, "\n");
        }
    }
}

static int run(const struct arguments *arguments, struct error *err)
{
    (void)arguments;
    (void)err;
    puts(".TH HOLDFAST 1 \"\" \"holdfast " HOLDFAST_VERSION "\"\n"
         ".SH NAME\nholdfast \\- keep what Kubernetes operators manage true to its owner\n"
         ".SH SYNOPSIS\n\\fBholdfast\\fR \\fICOMMAND\\fR [flags]\n.br\n"
         "\\fBkubectl holdfast\\fR \\fICOMMAND\\fR [flags]\n"
         ".SH COMMANDS");
    for (size_t i = 0; commands[i] != NULL; i++) {
        print_command(commands[i]);
    }
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B KUBECONFIG\nKubeconfig files, separated by colons.\n"
         ".TP\n.B NO_COLOR\nTurns colour off.\n"
         ".SH EXIT STATUS\n"
         "0 on success, 1 if check or audit found a violation, 2 on an error.");
    return EXIT_CLEAN;
}

const struct command manual_command = {
    .name = "manual",
    .summary = "Print the manual page, in roff.",
    .flags = flags,
    .run = run,
};
