/* How findings speak of settings. A value may be a password, so most are only named. */
#pragma once

#include "policy/family/comparison.h"

/* Such as "variable TZ of container web" or "label team". The leaf is at that place of a child. */
char *wording_title_new(const struct leaf *leaf, const char *place, const char *container);

/* The value as JSON if it may be shown, or else NULL. The wish may be NULL. */
json_object *wording_value_new(const struct wish *wish, const struct leaf *leaf);

struct shortfall {
    const struct wish *wish;
    const struct leaf *leaf;
    const struct child *child;
    const struct fact *fact; /* what the child has instead, or NULL */
    const char *place;       /* where it would be, if there is no such fact */
    enum finding_basis basis;
};

/* That a child lacks a value of its owner. NULL if that is dismissed, or has been said. */
struct finding *wording_report(const struct subject *subject, struct shortfall shortfall,
                               struct findings *out);

/* Whether a finding is about that pointer of the owner or one near it, and unless NULL that child.
 */
bool wording_has_said(const struct findings *findings, const char *from, const struct child *child);
