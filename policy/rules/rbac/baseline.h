/* A managed RBAC object's content as last seen with no manual writer. The controller remembers it,
 * and it is the only thing that repair restores from.
 *
 * Format: a map of the object's rules, aggregationRule, subjects, roleRef, labels and
 * ownerReferences, with its break-glass annotation as breakGlass. */
#pragma once

#include "policy/finding.h"

#define BASELINE_KEY "baseline"

/* These two are the rule's struct rule_memory. What it observes is the baseline, if there is one.
 */
json_object *baseline_observe(const struct subject *subject, json_object *memory);
json_object *baseline_object_new(const struct kind *kind, const struct object_key *key,
                                 const json_object *memory);

/* Adds a finding if the deleted object's operator still seems to want it. */
void baseline_check_deleted(const struct subject *subject, struct findings *out);
