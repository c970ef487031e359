/* A command is a table of flags and a function. Parsing and help both come from the table. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/json/doc.h"

enum {
    EXIT_CLEAN = 0,
    EXIT_VIOLATIONS = 1,
    EXIT_ERROR = 2,
};

struct flag {
    const char *name;
    const char *value_name; /* NULL for a switch */
    const char *help;
    const char *fallback; /* the default, as it would be typed */
    const char *choices;  /* of one with a letter, for completion, with spaces between; or NULL */
    char letter;
    bool required;
};

struct arguments;

struct command {
    const char *name;
    const char *summary;
    const char *operands;     /* how help shows them; NULL if the command takes none */
    const struct flag *flags; /* ends in {0} */
    /* Returns the exit code. With EXIT_ERROR, whatever it leaves in err is printed. */
    int (*run)(const struct arguments *arguments, struct error *err);
};

struct arguments {
    const struct command *command;
    json_object *values;   /* flag name to the list of its values */
    json_object *operands; /* a list of strings */
};

/* The words follow the command's name, and end in NULL. Call arguments_done whatever this returns.
 */
bool arguments_parse(const struct command *command, char **words, struct arguments *out,
                     struct error *err);
void arguments_done(struct arguments *arguments);

bool arguments_has(const struct arguments *arguments, const char *flag);

/* The last value given, or the default, or NULL. */
const char *arguments_string(const struct arguments *arguments, const char *flag);

/* Every value given, as a list of strings; NULL if none was. */
const json_object *arguments_list(const struct arguments *arguments, const char *flag);

bool arguments_number(const struct arguments *arguments, const char *flag, int64_t least,
                      int64_t most, int64_t *out, struct error *err);
bool arguments_duration(const struct arguments *arguments, const char *flag, int64_t *out_ms,
                        struct error *err);

void command_print_help(const struct command *command, FILE *out);
