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

/* What mode enforce would have done, where mode warn only warned. */
enum rehearsed_action {
    WOULD_PATCH,
    WOULD_DENY,
    REHEARSED_ACTION_COUNT,
};

struct rehearsal {
    enum rehearsed_action action;
    const struct finding *finding;
};

struct decision {
    struct verdict verdict;
    enum outcome outcome;
    enum outcome by_rule[MOST_RULES];
    struct findings findings;
    struct rehearsal *rehearsals;
    size_t rehearsal_count;
};

#define AUTO_DECISION AUTO(decision_done)
void decision_done(struct decision *decision);

/* `subject` is the review's, from review_subject. */
struct decision admission_decide(const struct review *review, struct subject subject,
                                 enum stage stage);

const char *outcome_name(enum outcome outcome);
const char *rehearsed_action_name(enum rehearsed_action action);
