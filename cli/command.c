#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    HELP_COLUMN = 32
};

static const struct flag help_flag = {"help", NULL, "Show this help.", .letter = 'h'};

/* `written` is --NAME or -LETTER. */
static bool is_written(const struct flag *flag, const char *written)
{
    return written[1] == '-' ? text_equal(written + 2, flag->name) : written[1] == flag->letter;
}

/* Not getopt_long, which takes any unique prefix: a later flag could make that ambiguous. */
static const struct flag *find_flag(const struct command *command, const char *written,
                                    struct error *err)
{
    const char *name = written + strspn(written, "-");
    const char *nearest = help_flag.name;

    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        if (is_written(flag, written)) {
            return flag;
        }
        nearest = text_nearest(name, DOC_PATH(nearest, flag->name));
    }
    error_write(err, "unknown flag %s; the nearest is --%s", written, nearest);
    return NULL;
}

/* Takes the flag that `text` starts with, and its value, which may be the next of the `words`.
 * Letters may share one dash. */
static bool take_flag(const char *text, char ***words, struct arguments *out, struct error *err)
{
    bool is_long = text[0] == '-';
    int size = is_long ? (int)strcspn(text, "=") : 1;
    AUTO_FREE char *written = text_format("-%.*s", size, text);
    const struct flag *flag =
        is_written(&help_flag, written) ? &help_flag : find_flag(out->command, written, err);
    const char *rest = text[size] != '\0' ? text + size + is_long : NULL;

    if (flag == NULL) {
        return false;
    }
    if (flag->value_name == NULL && is_long && rest != NULL) {
        return error_set(err, "%s takes no value", written);
    }
    const char *value = flag->value_name == NULL ? "" : rest != NULL ? rest : *++*words;
    if (value == NULL) {
        return error_set(err, "%s needs a value", written);
    }
    doc_append(doc_ensure_array(out->values, flag->name), doc_string_new(value));
    return flag->value_name != NULL || rest == NULL || take_flag(rest, words, out, err);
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

bool arguments_parse(const struct command *command, char **words, struct arguments *out,
                     struct error *err)
{
    bool takes_flags = true;

    *out = (struct arguments){command, doc_object_new(), doc_array_new()};
    for (; *words != NULL; words++) {
        const char *word = *words;

        if (!takes_flags || word[0] != '-' || word[1] == '\0') {
            doc_append(out->operands, doc_string_new(word));
        } else if (text_equal(word, "--")) {
            takes_flags = false;
        } else if (!take_flag(word + 1, &words, out, err)) {
            return false;
        }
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
