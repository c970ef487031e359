/* Lets repair roll one workload at a time. Which one is a record in the state, so the gate holds
 * across restarts and between two controllers. */
#pragma once

#include "controller/inspection.h"

/* Whether the workload behind the key may roll now: no other is rolling. */
bool rollout_gate_admits(const struct auditor_context *context, const char *key);

/* Takes the gate for a live workload that is about to be patched. */
bool rollout_gate_enter(struct auditor_context *context, const char *key,
                        const json_object *workload, struct error *err);

/* Opens the gate once the rollout has ended, or raises the alarm if it takes too long. Returns when
 * to call again: NEVER if the gate is open. */
int64_t rollout_gate_check(struct auditor_context *context);
