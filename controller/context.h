/* What the controller keeps of its cluster, and of its own work. */
#pragma once

#include "controller/metrics.h"
#include "controller/node_readers.h"
#include "controller/scout.h"
#include "state/state.h"

#define REPORT_KINDS 4

/* Of one kind of report. The first two are zero unless it was found not to be served. */
struct report_absence {
    int64_t believed_until_ms;
    int64_t poll_ms; /* when to ask though nothing has changed; NEVER if a watch will tell */
    int64_t unsettled_until_ms; /* discovery may still be behind its CRD */
};

/* All of it but the metrics is for the loop's thread. */
struct controller_context {
    const struct config *config;
    struct kube_client *client;
    struct changes changes;
    struct cache *cache; /* of all but children, which the scout keeps */
    struct scout scout;
    struct readers readers;
    struct node_readers node_readers;
    struct queue queue;
    struct state state;
    struct table statuses;     /* of each object that has findings or is waiting for something */
    struct table gate_waiters; /* the keys whose repair waits for a rollout, oldest first */
    struct table lost_records; /* the keys whose record another writer has replaced or removed */
    bool gate_has_moved;       /* so one of those may be let through */
    int64_t gate_ms;           /* when to call gate_check */
    struct backoff stuck_alarms[HIGHEST_MOST_ROLLOUTS]; /* when each one's Event is next due */
    char *secret_key;                                   /* for digests of Secrets, or NULL */
    struct table told_kinds; /* the forbidden kinds of owner that an Event has named */
    struct table reports;    /* that this controller has written, by their keys */
    struct report_absence report_absences[REPORT_KINDS];
    time_t watched_since;
    struct controller_metrics metrics;
};
