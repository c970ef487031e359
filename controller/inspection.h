/* One look at one object by the audit loop: what its steps share. */
#pragma once

#include <stdatomic.h>

#include "controller/cache.h"
#include "policy/rule.h"
#include "state/state.h"

#define REQUEST_TIMEOUT_MS 10000
#define NEVER INT64_MAX

enum repair_result {
    REPAIR_NUDGED,
    REPAIR_WRITTEN,
    REPAIR_FAILED,
    REPAIR_RESULT_COUNT,
};

/* Written by the loop, and read by the metrics port. */
struct auditor_counts {
    atomic_size_t violations[RULE_COUNT];
    atomic_size_t unknowns[RULE_COUNT];
    atomic_size_t repairs[RULE_COUNT][REPAIR_RESULT_COUNT];
    atomic_size_t given_up;
    atomic_size_t queued;
    atomic_bool rollout_stuck;
    atomic_bool state_failing;
};

/* What outlasts an inspection. */
struct auditor_context {
    const struct config *config;
    struct kube_client *client;
    struct cache *cache;
    struct state state;
    char *secret_key;         /* for digests of Secrets, or NULL */
    json_object *operators;   /* their Deployments, or NULL when they must be found again */
    const char *opt_in_label; /* unless NULL, only namespaces with it get the catch-all */
    int64_t reports_retry_ms; /* while the PolicyReport CRD is missing, when to look again */
    struct auditor_counts counts;
};

/* The findings of one rule on one object, since they last changed. */
struct standing {
    uint64_t digest; /* 0 with no violation */
    int64_t since_ms;
    int64_t nudged_ms; /* or 0 */
    bool ripe;         /* the violations have outlived the grace period */
    bool reported;     /* an Event stands for this rule, perhaps from before a restart */
    size_t unknowns;
    size_t violations;
};

/* What is kept in memory of an object that has findings, or whose verdict depends on others. */
struct tracked {
    char *dependencies; /* keys, a line each */
    int64_t due_ms;     /* when to look again, though nothing changes */
    struct standing rules[RULE_COUNT];
    uint64_t published;
    int64_t republish_ms;
    int64_t repair_after_ms;
    unsigned failures;
    bool queued; /* behind another workload's rollout */
    bool given_up;
};

struct inspection {
    struct auditor_context *context;
    const char *key;
    struct lookup_key parts;
    struct subject subject; /* of a deleted object, its baseline or only its name */
    bool deleted;
    json_object *record; /* its record in the state */
    json_object *inputs; /* the subject's */
    struct tracked *tracked;
    struct findings findings;
    int64_t now_ms;
};

static inline void inspection_again_at(struct inspection *inspection, int64_t when_ms)
{
    if (when_ms < inspection->tracked->due_ms) {
        inspection->tracked->due_ms = when_ms;
    }
}

/* Judges the object behind the key, and reports and repairs what is due. */
void inspection_run(struct auditor_context *context, const char *key, struct tracked *tracked);

/* Of a rule's violations: their paths, and found and wanted values. 0 if there are none. */
uint64_t inspection_digest(const struct findings *findings, enum rule_id rule);

/* Whether anything in it is worth keeping. */
bool tracked_is_needed(const struct tracked *tracked);
