/* Every rule. */
#pragma once

#include "policy/rule.h"

/* In the order in which they run. Ends in NULL. */
extern const struct rule *const all_rules[];
