/* A workload's pods. They are read when a finding needs them, and never watched. */
#pragma once

#include "store/lookup.h"

/* What pods_lookup reads of a workload, beside its name. */
#define PODS_FIELDS "/spec/selector/matchLabels"

/* What is read of a pod. */
extern const struct shape pod_shape[];

/* A new list of those that have not ended, and are not being deleted. For AGE_CURRENT the API
 * server may have to read the whole namespace from etcd. */
enum lookup_status pods_lookup(struct lookup *lookup, const json_object *workload,
                               const char *namespace, enum lookup_age age, json_object **out,
                               struct error *why);

/* The current ones, and those that have failed, as an evicted one has. `most` is 0 for all. */
enum lookup_status pods_lookup_with_failed(struct lookup *lookup, const json_object *workload,
                                           const char *namespace, size_t most, json_object **out,
                                           struct error *why);

/* The name of the workload that a pod belongs to, or NULL. */
char *pods_workload_name_new(const json_object *pod);

/* The index's term for the pods of the workloads of that name. */
char *pods_term_new(const char *namespace, const char *workload);

bool pods_has_failed(const json_object *pod);
bool pods_is_ready(const json_object *pod);
bool pods_is_unschedulable(const json_object *pod);

/* What ails it, in a word or two; or NULL while it is ready, or may yet become so. */
const char *pods_ailment(const json_object *pod, time_t now);

/* Its node, or for a DaemonSet's pod that is not yet scheduled the one that it is meant for. */
const char *pods_node_name(const json_object *pod);
