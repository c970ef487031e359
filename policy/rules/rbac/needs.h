/* An operator, or a workload of one, whose rights are gone, whoever took them. */
#pragma once

#include "policy/finding.h"

/* For an audit of a workload. */
void needs_check(const struct subject *subject, struct findings *out);
