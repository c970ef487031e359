/* Which of a workload's ConfigMaps and Secrets have changed since its last rollout. Their digests
 * stand in the workload's record in the state, never in the workload, so noting them restarts
 * nothing. */
#pragma once

#include "policy/rule.h"

/* Brings the record up to date, and returns what struct subject takes as `inputs`. The key
 * is for digests of Secrets; NULL if there is none. */
json_object *input_digests_compare(const struct subject *subject, const char *secret_key,
                                   json_object *record);
