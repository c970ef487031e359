/* An operator, or a workload of one, whose rights are gone, whoever took them. */
#pragma once

#include "policy/finding.h"

/* For an audit of a workload. */
void needs_check(const struct subject *subject, struct findings *out);

/* The rule's add_terms. */
void needs_add_terms(const struct config *config, const struct kind *kind,
                     const json_object *object, json_object *terms);
