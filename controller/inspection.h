/* One look at one object: what the steps that report and repair share. */
#pragma once

#include "controller/reading.h"
#include "state/judgement.h"

/* What one rule's violations were last found to cost. */
struct weight {
    uint64_t digest; /* of those violations */
    enum severity of_impact;
    struct backoff pause; /* between two lists of the pods */
    int64_t risen_ms;     /* since when they have been more than low, or 0 */
};

/* What is known of an object only in memory, and may be lost in a restart. */
struct object_status {
    uint64_t digests[MOST_RULES]; /* of each rule's violations, when last judged */
    struct drift_timers timers[MOST_RULES];
    struct weight weights[MOST_RULES];
    int64_t forbidden_ms; /* since when an owner's kind has been forbidden, or 0 */
    struct counts counts;
    json_object *unsent_events; /* that tell of what was done, and could not be written */
    struct backoff event_backoff;
    struct backoff repair_backoff;
    bool has_published; /* a report, since this controller started */
};

struct inspection {
    struct controller_context *context;
    const char *key;
    struct object_key parts;
    struct reading reading;
    struct record record;
    struct object_status *status;
    struct judgement judgement;
    struct repair_decision decision;
    rule_set past_grace;  /* the rules whose violations have outlived the grace period */
    rule_set open;        /* those, and the ones that were announced, perhaps before a restart */
    rule_set seen_drift;  /* those that had violations when last judged */
    rule_set serious;     /* the open ones that have a violation which is more than low */
    rule_set has_impact;  /* those whose findings have been through impact_weigh */
    char *forbidden_kind; /* the key of a kind of owner that leaves a finding unknown, or NULL */
    bool is_early; /* some kinds are not listed yet, so a finding that is missing may not be gone */
    bool is_put_off; /* an owner cannot be judged yet, and all stays as it was */
    int64_t now_ms;
    int64_t again_ms; /* when to look again, though nothing changes */
};

static inline void inspection_again_at(struct inspection *inspection, int64_t when_ms)
{
    inspection->again_ms = clock_earlier(inspection->again_ms, when_ms);
}

/* Whether that time is still to come. If so, the object is looked at again then. */
static inline bool inspection_awaits(struct inspection *inspection, int64_t when_ms)
{
    inspection_again_at(inspection, inspection->now_ms < when_ms ? when_ms : NEVER);
    return inspection->now_ms < when_ms;
}
