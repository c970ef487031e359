/* Turns the rules' findings into a verdict: a patch, a denial, warnings. No I/O. */
#pragma once

#include "policy/finding.h"
#include "server/verdict.h"

/* From the mildest to the gravest. */
enum outcome {
    OUTCOME_SKIPPED,
    OUTCOME_ALLOWED,
    OUTCOME_WARNED,
    OUTCOME_UNKNOWN,
    OUTCOME_PATCHED,
    OUTCOME_BREAK_GLASS,
    OUTCOME_DENIED,
    OUTCOME_COUNT,
};

/* The API server cuts every warning short once they pass 4,096 characters together. */
#define MOST_MESSAGES 8

struct decision {
    struct verdict verdict;
    enum outcome outcome;
    enum outcome by_rule[MOST_RULES];
    struct findings findings;
    /* Where mode warn only warned, and mode enforce would have acted: all rules, and the first
     * findings. */
    rule_set rehearsed_rules;
    const struct finding *rehearsals[MOST_MESSAGES];
    size_t rehearsal_count;
};

#define AUTO_DECISION AUTO(decision_done)
void decision_done(struct decision *decision);

/* `subject` is the review's, from review_subject. */
struct decision admission_decide(const struct review *review, struct subject subject,
                                 enum stage stage);

const char *outcome_name(enum outcome outcome);

/* What mode enforce does at that stage. */
const char *enforced_action_name(enum stage stage);
