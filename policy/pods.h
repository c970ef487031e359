/* A workload's pods. They are read when a finding needs them, and never watched. */
#pragma once

#include "model/lookup.h"

/* What pods_lookup reads of a workload, beside its name. */
#define PODS_FIELDS "/spec/selector/matchLabels"

/* What is read of a pod. */
extern const struct shape pod_shape[];

enum pods_age {
    PODS_CURRENT, /* for which the API server may have to read the whole namespace from etcd */
    PODS_RECENT,  /* for what only describes a finding */
};

/* A new list of those that have not ended, and are not being deleted. The key's filter is the
 * workload. */
enum lookup_status pods_lookup(const struct lookup *lookup, const json_object *workload,
                               const char *namespace, enum pods_age age, json_object **out,
                               struct error *why);

/* The current ones, and those that have failed, as an evicted one has. `most` is 0 for all. */
enum lookup_status pods_lookup_with_failed(const struct lookup *lookup, const json_object *workload,
                                           const char *namespace, size_t most, json_object **out,
                                           struct error *why);

/* The name of the workload that a pod belongs to, or NULL. */
char *pods_workload_name_new(const json_object *pod);

bool pods_has_failed(const json_object *pod);
bool pods_is_ready(const json_object *pod);
bool pods_is_unschedulable(const json_object *pod);

/* Its node, or for a DaemonSet's pod that is not yet scheduled the one that it is meant for. */
const char *pods_node_name(const json_object *pod);
