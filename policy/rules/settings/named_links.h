/* The links that profiles give to a place in a child. */
#pragma once

#include "policy/finding.h"

void named_links_check(const struct subject *subject, struct findings *out);
