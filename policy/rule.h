/* A rule is a pure function from a subject to findings. rule.c holds the table of them. */
#pragma once

#include "model/lookup.h"
#include "model/object.h"
#include "policy/finding.h"
#include "policy/writer.h"

/* An object under judgement: a write at admission, or with no writer a state in an audit. */
struct subject {
    const struct config *config;
    const struct kind *kind;
    const char *namespace;       /* NULL for a cluster-scoped object */
    const json_object *object;   /* NULL on DELETE */
    const json_object *old;      /* NULL on CREATE, and in an audit */
    const struct writer *writer; /* NULL in an audit */
    const struct lookup *lookup;
    const json_object *baseline; /* of an RBAC object, in the controller; otherwise NULL */
    /* Of a workload, in the controller: {changed, unknown, revision, mark}. Otherwise NULL. */
    const json_object *inputs;
    bool break_glass_is_spent; /* the edit that its annotation marks has been undone since */
    time_t now;                /* in an audit */
};

enum stage {
    STAGE_MUTATE = 1 << 0,
    STAGE_VALIDATE = 1 << 1,
    STAGE_AUDIT = 1 << 2,
    STAGE_KEEP = 1 << 3, /* the part of mutation that holds where injection was not opted in to */
};

/* The rules that are switched on for a kind at a stage, a bit each. */
unsigned rules_for(const struct config *config, const struct kind *kind, enum stage stage);

/* Runs each rule that applies to the subject at this stage. Returns those rules, a bit each. */
unsigned rules_evaluate(const struct subject *subject, enum stage stage, struct findings *out);

/* Applies the known fixes of the chosen rules, a bit each, to `object`, which is the subject's own.
 * Returns them as one JSON Patch. A guess is a fix that no profile confirms. */
json_object *rules_fix(const struct subject *subject, json_object *object, unsigned chosen,
                       bool with_guesses);

/* Such as "DaemonSet scan/aide". */
char *rule_subject_title(const struct subject *subject);

/* For rules. Adds a finding whose message starts with the subject's title, and lends it until the
 * next one is added. */
struct finding *rule_report(const struct subject *subject, struct findings *out,
                            enum finding_result result, const char *path, const char *format, ...)
    PRINTF_LIKE(5, 6);

/* Whether this write adds the rule to the holdfast.dev/ignore annotation of an existing object. */
bool rule_is_being_ignored(const struct subject *subject, enum rule_id rule);

void toleration_check(const struct subject *subject, struct findings *out);
void placement_check(const struct subject *subject, struct findings *out);
void placement_source_check(const struct subject *subject, struct findings *out);
void rbac_drift_check(const struct subject *subject, struct findings *out);
void rbac_check(const struct subject *subject, struct findings *out);
void rollout_keep_mark(const struct subject *subject, struct findings *out);
void rollout_check(const struct subject *subject, struct findings *out);
void upgrade_check(const struct subject *subject, struct findings *out);
