/* Runs another program to its end, with no shell. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

/* All but the first three may be left zero. The lists end in NULL. */
struct program {
    char *const *words; /* the first is looked for in PATH */
    size_t output_limit;
    int64_t deadline_ms;
    const atomic_bool *cancelled;
    char *const *variables; /* NAME=value, on top of this process's own */
    const char *install_hint;
    /* For one that may echo a secret of its input: an error quotes only what matches this extended
     * regular expression. */
    const char *quotable;
    bool reads_input;  /* it gets this process's standard input, */
    bool shows_errors; /* and its standard error, which an error then does not quote */
    /* A process group, so that the children of a script are killed with it. Such a program cannot
     * read from the terminal, and Ctrl-C does not reach it. */
    bool has_own_group;
};

/* Appends what the program prints. One that passes a limit, or is cancelled, is killed. */
bool program_run(const struct program *program, struct text *out, struct error *err);
