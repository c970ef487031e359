/* What repair does about an object's findings: a pure function of those, the object's history and
 * the time. The controller carries it out, and `audit --plan` prints it. */
#pragma once

#include "policy/finding.h"

#define MOST_WRITES_PER_HOUR 3
#define NEVER INT64_MAX

/* The latest few, oldest first. */
struct write_times {
    time_t at[MOST_WRITES_PER_HOUR];
    size_t count;
};

void write_times_add(struct write_times *times, time_t at);
void write_times_take_back(struct write_times *times);

/* A repair that is counted, and whose write may or may not have happened. */
struct repair_attempt {
    time_t at; /* 0 if there is none */
    rule_set rules;
    uint64_t digest; /* of their findings */
    char *version;   /* of the object before the write: it moves if the write happens */
};

/* The part of an object's stored record that is about repair. */
struct repair_history {
    struct write_times repairs;
    struct write_times nudges;
    struct repair_attempt attempt;
    uint64_t repaired;       /* the digest of the findings that were last repaired */
    rule_set rolling;        /* their repair has started a rollout, and is done when they clear */
    rule_set given_up;       /* repair has stopped, while these rules have findings */
    bool given_up_as_undone; /* and the passing of the hour does not end that */
    char *spent_break_glass; /* a break-glass annotation whose edit has been undone since */
};

/* How long the controller has known one rule's present violations. Times are clock_now_ms(). */
struct drift_timers {
    int64_t found_ms;
    int64_t nudged_ms; /* 0 until the operator is nudged */
    bool cannot_nudge; /* there is no workload to touch */
    bool nudge_refused;
};

struct repair_case {
    const struct subject *subject;
    const struct findings *findings;
    const struct repair_history *history;
    /* By rule. With NULL the decision is a plan: as if repair were on and each wait were over. */
    const struct drift_timers *timers;
    int64_t now_ms;
};

/* For one finding, whenever its time comes. */
struct repair_plan {
    bool nudges;
    bool writes;
    const char *obstacle; /* why it does neither, or NULL */
};

struct repair_decision {
    struct repair_plan *plans; /* one for each finding */
    bool stays_given_up;

    /* What to do now. */
    rule_set nudge;
    rule_set write;
    rule_set give_up;
    uint64_t digest;  /* of the findings to write or give up on */
    int64_t again_ms; /* when the passing of time changes the decision, or NEVER */
};

#define AUTO_REPAIR_DECISION AUTO(repair_decision_done)
void repair_decision_done(struct repair_decision *decision);

struct repair_decision repair_decide(const struct repair_case *repair);
