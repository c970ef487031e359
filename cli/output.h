/* How `check` and `audit` end: the report in the chosen format, and the exit code. */
#pragma once

#include "audit/report/report.h"
#include "cli/command.h"

// clang-format off
#define FLAG_OUTPUT {"output", "FORMAT", "text, json or sarif.", .fallback = "text", .letter = 'o'}
#define FLAG_STRICT {"strict", NULL, .help = "Exit 1 on unknowns too."}
// clang-format on

struct output {
    const char *command;
    void (*format)(const struct report *report, FILE *out);
    bool strict;
};

bool output_choose(const struct arguments *arguments, struct output *out, struct error *err);

/* Errors also go to standard error. Returns the exit code. */
int output_finish(const struct output *output, const struct report *report, FILE *out);
