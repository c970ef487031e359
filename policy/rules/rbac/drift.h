/* With no request to judge: finds a managed role or binding that was edited earlier. */
#pragma once

#include "policy/finding.h"

/* What the subject has observed is its baseline. */
void drift_check(const struct subject *subject, struct findings *out);
