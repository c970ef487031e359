#include "policy/rules/table.h"

/* A line for each folder, which defines NAME_rule. */
// clang-format off
#define RULES(RULE) \
    RULE(toleration) \
    RULE(placement) \
    RULE(rbac) \
    RULE(rollout) \
    RULE(upgrade) \
    RULE(settings) \
    RULE(children) \
    RULE(progress) \
    /* the end */
// clang-format on

#define DECLARE(name) extern const struct rule name##_rule;
#define ADDRESS(name) &name##_rule,

RULES(DECLARE)

const struct rule *const all_rules[] = {RULES(ADDRESS) NULL};
_Static_assert(ARRAY_LEN(all_rules) <= MOST_RULES + 1, "raise MOST_RULES");
