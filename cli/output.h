/* How `check` and `audit` end: the report in the chosen format, and the exit code. */
#pragma once

#include "cli/command.h"
#include "report/baseline.h"

// clang-format off
#define FLAG_OUTPUT {"output", "FORMAT", "text, json, sarif or html.", "text", "text json sarif html", .letter = 'o'}
#define FLAG_TEXT_OR_JSON {"output", "FORMAT", "text or json.", "text", "text json", .letter = 'o'}
#define FLAG_STRICT {"strict", NULL, .help = "Exit 1 on unknowns too."}
#define FLAG_FAIL_ON \
    {"fail-on", "SEVERITY", "Exit 1 only from this up: low, medium or high.", .fallback = "low"}
#define FLAG_SHOW_LOW {"show-low", NULL, .help = "Print findings of low severity in full."}
#define FLAG_RULE {"rule", "NAME", .help = "Run only this rule. Repeatable."}
#define FLAG_BASELINE \
    {"baseline", "FILE", .help = "The -o json of an earlier run. Its findings do not fail this one."}
// clang-format on

struct output {
    const struct arguments *arguments;
    void (*format)(const struct report *report, FILE *out);
    enum severity fail_on;
    struct baseline baseline;
    struct config *config;
    struct report report;
};

/* Start from {0}. Loads the config, and has the empty report collect what the format needs. */
bool output_open(const struct arguments *arguments, struct output *out, struct error *err);
void output_done(struct output *output);

/* For a command that prints one document, as text or as JSON. */
bool output_check_text_or_json(const struct arguments *arguments, struct error *err);
void output_print_document(const struct arguments *arguments, const json_object *document,
                           void (*print_text)(const json_object *document, FILE *out));

void output_print_errors(const char *command, const struct report *report);

/* Errors also go to standard error. Returns the exit code. */
int output_finish(struct output *output, FILE *out);
