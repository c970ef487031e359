/* Which Deployments run an owner's operator, and whether any of them is at work. */
#pragma once

#include "policy/subject.h"

/* What is read of such a Deployment, beside what every audit reads. */
#define OWNERS_OPERATOR_FIELDS \
    "/status/conditions/type", "/status/conditions/status", "/status/conditions/lastTransitionTime"

/* The index's term for a Deployment that is named like an operator; or NULL. */
char *owners_operator_term_new(const json_object *deployment);

/* These add to a map by key. `owner` is one, or a reference to one. The first takes those whose
 * ServiceAccount may write its kind in the subject's namespace. */
void owners_operator_add_by_rights(const struct subject *subject, const json_object *owner,
                                   json_object *operators);
void owners_operator_add(const struct subject *subject, const json_object *indexed,
                         json_object *operators);

/* A new map by key: those with the rights that look like operators, and those named after it. */
json_object *owners_operators_new(const struct subject *subject, const json_object *owner);

/* The first of them, if none has a ready pod; else NULL. */
const json_object *owners_operator_down(const json_object *operators);

/* Such as "is scaled to 0 replicas". */
const char *owners_operator_ailment(const json_object *deployment);

/* When its last pod stopped being ready; 0 if it wants none, or that is unknown. */
time_t owners_operator_down_since(const json_object *deployment);
