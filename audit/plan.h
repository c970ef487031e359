/* What repair does about a finding. `audit --plan` shows it, and the controller follows it. */
#pragma once

#include "policy/rule.h"

struct plan {
    bool nudges;          /* first touches a workload, so that the operator looks again */
    bool writes;          /* applies the finding's patch */
    const char *obstacle; /* why it does neither, or NULL */
};

/* By the object's record in the controller's state. */
bool plan_break_glass_is_spent(const json_object *object, const json_object *record);

/* As if the rule's repair were switched on. */
struct plan plan_for(const struct subject *subject, const struct finding *finding);

char *plan_describe(const struct subject *subject, const struct finding *finding);
