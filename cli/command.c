#include "cli/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

enum {
    MOST_FLAGS = 40,
    FIRST_LONG_CODE = 256,
    OPERAND_CODE = 1,
    HELP_COLUMN = 32
};

static const struct flag help_flag = {"help", NULL, "Show this help.", .letter = 'h'};

/* A command's flags, and --help, in the forms that getopt_long takes. */
struct syntax {
    const struct flag *flags[MOST_FLAGS];
    const char *names[MOST_FLAGS];
    struct option options[MOST_FLAGS];
    char letters[2 * MOST_FLAGS + 2];
    size_t count;
};

static void syntax_add(struct syntax *syntax, const struct flag *flag)
{
    size_t i = syntax->count++;
    char *end = syntax->letters + strlen(syntax->letters);

    assert(syntax->count < MOST_FLAGS);
    syntax->flags[i] = flag;
    syntax->names[i] = flag->name;
    syntax->options[i] = (struct option){
        .name = flag->name,
        .has_arg = flag->value_name != NULL ? required_argument : no_argument,
        .val = flag->letter != '\0' ? flag->letter : FIRST_LONG_CODE + (int)i,
    };
    if (flag->letter != '\0') {
        end[0] = flag->letter;
        end[1] = flag->value_name != NULL ? ':' : '\0';
    }
}

static const struct flag *syntax_find(const struct syntax *syntax, int code)
{
    for (size_t i = 0; i < syntax->count; i++) {
        if (syntax->options[i].val == code) {
            return syntax->flags[i];
        }
    }
    return NULL;
}

/* getopt_long takes any unique prefix, which a later flag could make ambiguous. */
static bool is_spelled_out(const char *word, const struct flag *flag)
{
    return !text_starts_with(word, "--") || strcspn(word + 2, "=") == strlen(flag->name);
}

static bool refuse(const struct syntax *syntax, const char *word, struct error *err)
{
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(word, "="), word);
    const char *nearest = text_nearest(name + strspn(name, "-"), syntax->names);

    if (text_starts_with(name, "--") && text_equal(name + 2, nearest)) {
        return error_set(err, "%s takes no value", name);
    }
    return error_set(err, "unknown flag %s; the nearest is --%s", name, nearest);
}

static bool check_complete(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;

    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        if (flag->required && !arguments_has(arguments, flag->name)) {
            return error_set(err, "--%s %s is required", flag->name, flag->value_name);
        }
    }
    if (command->operands == NULL && doc_count(arguments->operands) > 0) {
        return error_set(err, "unexpected argument %s",
                         doc_print(doc_item(arguments->operands, 0)));
    }
    return true;
}

bool arguments_parse(const struct command *command, int argc, char **argv, struct arguments *out,
                     struct error *err)
{
    struct syntax syntax = {.letters = "-:"};

    *out = (struct arguments){command, doc_object_new(), doc_array_new()};
    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        syntax_add(&syntax, flag);
    }
    syntax_add(&syntax, &help_flag);
    for (optind = 0;;) {
        const char *word = argv[optind > 0 ? optind : 1];
        int code = getopt_long(argc, argv, syntax.letters, syntax.options, NULL);
        const struct flag *flag = syntax_find(&syntax, code);

        if (code == -1) {
            break;
        }
        if (code == OPERAND_CODE) {
            doc_append(out->operands, doc_string_new(optarg));
        } else if (code == ':') {
            return error_set(err, "%s needs a value", word);
        } else if (flag == NULL || !is_spelled_out(word, flag)) {
            return refuse(&syntax, word, err);
        } else {
            doc_append(doc_ensure_array(out->values, flag->name),
                       doc_string_new(flag->value_name != NULL ? optarg : ""));
        }
    }
    for (; optind < argc; optind++) {
        doc_append(out->operands, doc_string_new(argv[optind]));
    }
    return arguments_has(out, "help") || check_complete(out, err);
}

void arguments_done(struct arguments *arguments)
{
    json_object_put(arguments->values);
    json_object_put(arguments->operands);
}

const json_object *arguments_list(const struct arguments *arguments, const char *flag)
{
    return doc_at(arguments->values, flag);
}

bool arguments_has(const struct arguments *arguments, const char *flag)
{
    return arguments_list(arguments, flag) != NULL;
}

const char *arguments_string(const struct arguments *arguments, const char *flag)
{
    const json_object *values = arguments_list(arguments, flag);

    if (values != NULL) {
        return doc_string(doc_item(values, doc_count(values) - 1));
    }
    for (const struct flag *known = arguments->command->flags; known->name != NULL; known++) {
        if (text_equal(known->name, flag)) {
            return known->fallback;
        }
    }
    return NULL;
}

bool arguments_number(const struct arguments *arguments, const char *flag, int64_t least,
                      int64_t most, int64_t *out, struct error *err)
{
    const char *text = text_or(arguments_string(arguments, flag), "");
    char *end = NULL;

    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || number < least || number > most) {
        return error_set(err, "--%s: \"%s\" is not a whole number from %" PRId64 " to %" PRId64,
                         flag, text, least, most);
    }
    *out = number;
    return true;
}

bool arguments_duration(const struct arguments *arguments, const char *flag, int64_t *out_ms,
                        struct error *err)
{
    return clock_parse_duration(text_or(arguments_string(arguments, flag), ""), out_ms, err) ||
           error_wrap(err, "--%s", flag);
}

static void print_flag(const struct flag *flag, FILE *out)
{
    int width =
        flag->letter != '\0' ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "      ");

    width += fprintf(out, "--%s %s", flag->name, text_or(flag->value_name, ""));
    fprintf(out, "%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", flag->help);
    if (flag->fallback != NULL) {
        fprintf(out, " Default: %s", flag->fallback);
    }
    fputc('\n', out);
}

void command_print_help(const struct command *command, FILE *out)
{
    fprintf(out, "%s\n\nUsage: holdfast %s", command->summary, command->name);
    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        if (flag->required) {
            fprintf(out, " --%s %s", flag->name, flag->value_name);
        }
    }
    fprintf(out, " [flags]%s%s\n\nFlags:\n", command->operands != NULL ? " " : "",
            text_or(command->operands, ""));
    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        print_flag(flag, out);
    }
    print_flag(&help_flag, out);
}
