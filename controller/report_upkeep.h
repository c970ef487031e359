/* Where reports go, and what watches say of them: that a CRD has come, or that a report has been
 * deleted. Nothing is polled while those watches work. For one thread. */
#pragma once

#include "kube/cache.h"

/* wgpolicyk8s.io and openreports.io, which take the same fields. */
#define REPORT_APIS 2
#define REPORT_KINDS 4

#define REPORT_RETRY_MS 30000

struct report_kind {
    const char *group;
    const char *version;
    const char *name;
    const char *crd;
};

const struct report_kind *report_kind_of(size_t api, bool is_namespaced);

/* All zero unless the kind was found not to be served. */
struct report_absence {
    int64_t believed_until_ms;
    int64_t poll_ms; /* when to ask though nothing has changed; NEVER if a watch will tell */
};

/* Set the first two, and leave the rest zero. */
struct report_upkeep {
    struct cache *cache;
    struct changes *changes;
    struct report_absence absences[REPORT_KINDS];
    int64_t unsettled_until_ms[REPORT_KINDS]; /* discovery may still be behind its CRD */
    struct table stored; /* from the key of each report that we know to exist, to its object's */
};

void report_upkeep_done(struct report_upkeep *upkeep);

struct report_absence report_upkeep_absence(const struct report_upkeep *upkeep,
                                            const struct report_kind *kind);
void report_upkeep_note_absence(struct report_upkeep *upkeep, const struct report_kind *kind,
                                int64_t now_ms);

/* From now on the object is queued if someone deletes its report. */
void report_upkeep_note_stored(struct report_upkeep *upkeep, const struct report_kind *kind,
                               const struct object_key *report, const char *object);
void report_upkeep_forget(struct report_upkeep *upkeep, const struct object_key *report);

enum report_presence {
    REPORT_GONE,
    REPORT_PRESENT,
    REPORT_UNWATCHED,
};

enum report_presence report_upkeep_presence(struct report_upkeep *upkeep,
                                            const struct object_key *report);

/* Call for each change. Adds the objects whose reports may be gone to the set. True if a kind of
 * report may have arrived. */
bool report_upkeep_note_change(struct report_upkeep *upkeep, const struct object_key *key,
                               const char *version, struct table *woken);
