/* The rollouts that repairs have started: one in a namespace at a time, and only so many in all.
 * Each takes a numbered place in the state, which holds a struct gate_record. */
#pragma once

#include "state/record.h"

#define NO_PLACE SIZE_MAX

struct place_key {
    char text[32];
};

struct place_key rollouts_place_key(size_t place);

/* The place that the workload behind the key has, or may take now; or NO_PLACE. */
size_t rollouts_find_place(const struct config *config, const struct state *state, const char *key);

/* What it waits for, such as "the rollout of DaemonSet scan/aide"; or NULL. */
char *rollouts_obstacle_new(const struct config *config, const struct state *state,
                            const char *key);
