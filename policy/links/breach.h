/* How a slot falls short of one link, as a finding. */
#pragma once

#include "model/slot.h"
#include "policy/finding.h"
#include "policy/links/lineage.h"

struct held_link {
    const char *from;
    const json_object *wanted; /* the owner's value; NULL if it says nothing */
    const json_object *seen;   /* what it had when the two last agreed, or NULL */
    enum finding_basis basis;
    const struct profile *profile; /* for BASIS_PROFILE */
    bool exact;
    bool is_contested; /* another link wants something else, so nothing is denied or repaired */
    size_t candidates; /* for BASIS_INFERRED, as in struct inferred */
};

/* Whether it adds a finding. */
bool breach_report(struct lineage *lineage, struct ancestor *ancestor, const struct slot *slot,
                   const struct held_link *link, struct findings *out);

/* Whether a workload may have this nodeSelector key beside those that its owner gives. */
bool breach_allows_selector_key(const struct profile *profile, const char *key);
