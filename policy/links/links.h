/* A link says that a field of an owner decides a field of a workload. It comes from a profile, or
 * was learned, or is inferred. docs/links.md describes them. */
#pragma once

#include "policy/links/breach.h"

/* Holds these fields of the subject against all its owners. It leaves out what a profile's keys
 * nodeSelector and tolerations cover. */
void links_check(struct lineage *lineage, pod_field_set fields, struct findings *out);

/* For an audit: says so if the subject's owners cannot be followed, or a profile misspells one. */
void links_check_lineage(struct lineage *lineage, struct findings *out);

/* With nothing read: whether a profile may link one of these fields of the subject. */
bool links_may_be_profiled(const struct subject *subject, pod_field_set fields);

/* Whether a profile does, for a field of the pod spec. */
bool links_are_profiled(struct lineage *lineage, enum pod_field field);

/* Whether links_check has anything to do about a write. */
bool links_concern_write(const struct subject *subject, pod_field_set fields);
