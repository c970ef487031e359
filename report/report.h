/* The outcome of a check or an audit, ready for any output format. */
#pragma once

#include "policy/repair.h"
#include "report/entry.h"
#include "report/exceptions.h"
#include "report/passed_over.h"
#include "report/survey/coverage.h"
#include "report/survey/grid.h"
#include "report/survey/learn.h"

/* Of the JSON output. A new key does not change it. */
#define REPORT_FORMAT_VERSION 1

/* Set the config, and leave the rest zero. */
struct report {
    const struct config *config;
    struct entry *findings;
    size_t finding_count;
    struct table shared;      /* the messages of those that several owners have */
    json_object *errors;      /* a list of {file, line, message} */
    json_object *reviews;     /* a list of {file, line, mutate, validate} */
    json_object *scope;       /* {rules, namespace}, where flags have narrowed the run; or NULL */
    json_object *clusters;    /* a list of {name, server, time, ...}; NULL for files */
    const char *cluster;      /* for its findings and errors, where it is one of several */
    json_object *passed_over; /* a list of {reason, message, file, line} */
    struct exceptions exceptions;
    /* A list of {cluster, grid, coverage} for its parts; NULL unless the format shows those. */
    json_object *overviews;
    struct grid grid;
    struct coverage coverage;
    struct lessons lessons;
    size_t objects; /* that rules judged */
    size_t violations;
    size_t unknowns;
    size_t known; /* to the baseline, and so in neither of those */
    rule_set ignored_in_parts;
    bool has_baseline;
    bool shows_low; /* the text format prints findings of low severity in full */
};

void report_done(struct report *report);

/* Where an object came from. With no file, from the cluster. */
struct source {
    const char *file;
    size_t line;         /* for a tree that knows no lines of its own */
    const char *kubectl; /* the command that reaches that cluster, with its flags */
    const struct repair_history *history; /* unless NULL, say what repair would do */
    const char *waits_for; /* what keeps a repair from starting a rollout now, or NULL */
    bool deleted;
};

/* Adds a judged object's violations and unknowns. */
void report_add(struct report *report, const struct subject *subject,
                const struct findings *findings, const struct source *source);

/* "KUBECTL VERB kind/name -n NAMESPACE", and then `rest`. An object with no kind is a pod. */
char *report_command_new(const char *kubectl, const char *verb, const json_object *object,
                         const char *rest);

/* The command that applies all the known fixes of a judged object; or NULL. */
char *report_fix_new(const struct subject *subject, const char *kubectl);

/* One finding by itself, with no fix or plan. Lends its entry until the next is added. */
struct entry *report_add_finding(struct report *report, const struct subject *subject,
                                 const struct finding *finding, const struct source *source);

/* Those that the config, or that of some cluster, switches off at its top. */
rule_set report_ignored_rules(const struct report *report);

/* Of this report alone. Call grid_finish first. */
json_object *report_overview_new(const struct report *report);

/* A whole kind could not be read, in one namespace or with NULL in all. */
void report_add_unread(struct report *report, size_t rule, const char *kind, const char *namespace,
                       const char *message);

/* The file may be NULL, and the line 0. */
void report_add_error(struct report *report, const char *file, size_t line, const char *message);

/* The same for an entry of any of the report's lists. */
void report_note(struct report *report, json_object **list, json_object *owned_entry,
                 const char *file, size_t line);

/* The line may be 0, and the detail NULL. */
void report_pass_over(struct report *report, enum passed_over_reason reason, const char *file,
                      size_t line, const char *detail);
