/* An entry of the config key `taints`. One that is no taint key would exclude nothing, or become a
 * toleration for which the API server refuses the write. */
#pragma once

#include "base/error.h"

/* Accepts a taint key, in which * may stand for any character, with or without a leading !. */
bool taint_pattern_check(const char *pattern, struct error *err);
