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
    const struct profile *profile; /* that lists the extras; there is one for BASIS_PROFILE */
    bool exact;
    /* It is a profile's key nodeSelector or tolerations, or the usual link. Its findings name no
     * pointer, and a selector has one for each label; baselines hold their paths. */
    bool is_brief;
    size_t candidates; /* for BASIS_INFERRED, as in struct inferred */
};

/* Whether it adds a finding. */
bool breach_report(struct lineage *lineage, struct ancestor *ancestor, const struct slot *slot,
                   const struct held_link *link, struct findings *out);
