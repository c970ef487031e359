/* Links by shape: a setting of Kubernetes' own that has reached no child that it is for. */
#pragma once

#include "policy/finding.h"

void unmet_check(const struct subject *subject, struct findings *out);
