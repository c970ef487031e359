/* Lets repair roll one workload at a time. Which one is a record in the state, so the gate holds
 * across restarts and between two controllers. */
#pragma once

#include "controller/inspection.h"

/* A write that has not landed this long after it was counted never will. */
#define WRITE_LANDING_S (REQUEST_TIMEOUT_MS / 1000 + 5)

bool gate_is_open(const struct controller_context *context);

/* Whether the workload behind the key may roll now: no other is rolling. */
bool gate_admits(const struct controller_context *context, const char *key);

/* The gate's record before and after one entry. Start from {0}. */
struct gate_entry {
    char *before;
    char *after;
};

void gate_entry_done(struct gate_entry *entry);

/* Takes the gate for a live workload that is about to be patched. */
bool gate_enter(struct controller_context *context, const char *key, const json_object *workload,
                struct gate_entry *out, struct error *err);

/* For a patch that did not happen: leaves the gate as it was before. */
void gate_step_back(struct controller_context *context, const struct gate_entry *entry);

/* Opens the gate once the rollout has ended, or raises the alarm if it takes too long. Returns when
 * to call again: NEVER if the gate is open. */
int64_t gate_check(struct controller_context *context);
