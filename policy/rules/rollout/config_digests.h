/* Which of a workload's ConfigMaps and Secrets have changed since its pods started. Their digests
 * stand in the workload's record in the state, never in the workload, so noting them restarts
 * nothing. */
#pragma once

#include "policy/finding.h"

/* The keys of the record: the digests of what its pods have, its revision when they were taken, and
 * the digests of changes that were seen since, with when the last of those happened and whether it
 * has rolled since; and when the first were known to be current. */
#define DIGESTS_KEY "inputs"
#define REVISION_KEY "revision"
#define PENDING_KEY "pending"
#define CHANGED_KEY "changed"
#define CONFIRMED_KEY "confirmed"

/* The rule's struct rule_memory. It observes {changed, unknown, revision, mark, stalePods, pods,
 * inferred, copied, rolled}: the names of what has changed, why something could not be read, a
 * value for the rollout mark, two counts, whether every stale pod may yet have started after the
 * change, whether pods take a changed one only by env or subPath, and whether a rollout has begun
 * since. */
json_object *config_digests_observe(const struct subject *subject, json_object *memory);
