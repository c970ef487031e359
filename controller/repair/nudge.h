/* Makes an operator look again, by touching an annotation on a workload that it watches. The
 * annotation is outside the pod template, so nothing restarts. */
#pragma once

#include "controller/inspection.h"

/* The workload to touch for the inspected object: itself, or one of the same operator. NULL if
 * there is none. */
json_object *nudge_find_workload(const struct inspection *inspection, size_t rule);

/* KUBE_FAILED only if it may have happened. */
enum kube_status nudge_send(struct kube_client *client, const json_object *workload,
                            struct error *err);
