/* How far a workload's rollout has come, by the fields that its kind's row names. */
#pragma once

#include "model/kind.h"

int64_t workload_wanted_pods(const struct kind *kind, const json_object *workload);
int64_t workload_unavailable_pods(const struct kind *kind, const json_object *workload);

/* Whether it has pods of an older template, or its controller has yet to see the present one. */
bool workload_is_rolling(const struct kind *kind, const json_object *workload);

int64_t workload_updated_pods(const struct kind *kind, const json_object *workload);

/* By its status, whatever holds them back. One that it lacks counts too. */
bool workload_may_have_old_pods(const struct kind *kind, const json_object *workload);

/* Nothing is left to roll, and no more than `allowed` pods are unavailable. */
bool workload_has_finished(const struct kind *kind, const json_object *workload, int64_t allowed);

/* Why a new template would not roll all its pods, such as "it is paused"; or NULL. */
const char *workload_hold(const struct kind *kind, const json_object *workload);

/* Changes whenever it starts a rollout, for any reason. NULL while that is unsettled. */
const char *workload_revision(const struct kind *kind, const json_object *workload);
