/* What an owner asks for that has reached none of its children, with no history to go by. */
#pragma once

#include "policy/finding.h"

/* By shape and by name. */
void unmet_check_settings(const struct subject *subject, struct findings *out);

/* The fields that the running rule links, for pods that no workload made. */
void unmet_check_bare_pods(const struct subject *subject, struct findings *out);
