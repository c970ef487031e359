/* A link says that a field of an owner decides a field of a workload. It comes from a profile, or
 * was learned, or is inferred. docs/links.md describes them. */
#pragma once

#include "policy/links/breach.h"

/* Holds the fields with this trait against all its owners. Of those that a write leaves alone,
 * only what a profile's keys nodeSelector and tolerations name, and a DaemonSet's nodeSelector. */
void links_check(struct lineage *lineage, unsigned traits, struct findings *out);

/* For an audit: says so if the subject's owners cannot be followed, or a profile misspells one. */
void links_check_lineage(struct lineage *lineage, struct findings *out);

/* Whether a link could deny a person's change of the subject's placement. */
bool links_guard_placement(struct lineage *lineage);
