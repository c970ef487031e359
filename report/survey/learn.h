/* Gathers the links that hold between owners and workloads, as profiles. */
#pragma once

#include "policy/subject.h"

/* Start from {0}. */
struct lessons {
    json_object *profiles; /* by "group/kind" */
    json_object *printed;  /* their links, by what each is about */
};

void lessons_done(struct lessons *lessons);

/* The context is a struct lessons, and the subject a workload or an owner. It leaves out what the
 * config has.
 */
void lessons_add(void *context, const struct subject *subject);

/* Adds another cluster's. Of two owners with one name, the last is remembered. */
void lessons_merge(struct lessons *lessons, const struct lessons *part);

/* A config file. */
json_object *lessons_config_new(const struct lessons *lessons);
