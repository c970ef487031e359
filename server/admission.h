/* Turns the rules' findings into a verdict: a patch, a denial, warnings. No I/O. */
#pragma once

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

struct decision {
    struct verdict verdict;
    enum outcome outcome;
    enum outcome by_rule[MOST_RULES];
};

#define AUTO_DECISION AUTO(decision_done)
void decision_done(struct decision *decision);

struct decision admission_decide(const struct config *config, const struct review *review,
                                 enum stage stage, const struct lookup *lookup);

const char *outcome_name(enum outcome outcome);
