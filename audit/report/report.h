/* The outcome of a check or an audit, ready for any output format. */
#pragma once

#include "policy/rule.h"

/* Start from {0}. */
struct report {
    char **findings; /* each the text of one element of the JSON output's "findings" */
    size_t finding_count;
    json_object *errors;  /* a list of {file, line, message} */
    json_object *reviews; /* a list of {file, line, mutate, validate} */
    size_t objects;       /* that rules judged */
    size_t violations;
    size_t unknowns;
};

void report_done(struct report *report);

/* Where an object came from. With no file, from the cluster. */
struct source {
    const char *file;
    size_t line;         /* for a tree that knows no lines of its own */
    const char *kubectl; /* the command that reaches that cluster, with its flags */
    bool plans;          /* say what repair would do */
};

/* Adds a judged object's violations and unknowns. `nodes` is a list, or NULL. */
void report_add(struct report *report, const struct subject *subject,
                const struct findings *findings, const struct source *source,
                const json_object *nodes);

/* For a finding that no one object has: made with report_entry_new, and consumed. */
json_object *report_entry_new(enum rule_id rule, enum finding_result result, const char *kind,
                              const char *namespace, const char *name, const char *path,
                              const char *message);
void report_add_entry(struct report *report, json_object *owned_entry);

/* The file may be NULL, and the line 0. */
void report_add_error(struct report *report, const char *file, size_t line, const char *message);
void report_locate(json_object *entry, const char *file, size_t line);
