/* Holds back a repair that would restart pods while another in its namespace does, or too many do.
 * Which ones is in the state, so that holds across restarts and between two controllers. */
#pragma once

#include "controller/inspection.h"

/* A write that has not landed this long after it was counted never will. */
#define WRITE_LANDING_S (KUBE_TIMEOUT_MS / 1000 + 5)

/* Whether the inspected workload may roll now. If not, an Event says once what it waits for. */
bool gate_admits(struct inspection *inspection);

/* The key that has waited longest of those that may roll now, or NULL. */
char *gate_next_waiter(struct controller_context *context);

/* The gate's record before and after one entry. Start from {0}. */
struct gate_entry {
    size_t place;
    char *before;
    char *after;
};

void gate_entry_done(struct gate_entry *entry);

/* Takes the gate for a live workload that is about to be patched. */
bool gate_enter(struct controller_context *context, const char *key, const json_object *workload,
                struct gate_entry *out, struct error *err);

/* For a patch that did not happen: leaves the gate as it was before. */
void gate_step_back(struct controller_context *context, const struct gate_entry *entry);

/* Frees the place of each rollout that has ended, and raises the alarm if one takes too long.
 * Returns when to call again: NEVER if the gate is idle. */
int64_t gate_check(struct controller_context *context);
