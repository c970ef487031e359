/* The nodes that the controller has seen a taint evict a DaemonSet from. Only there is it known
 * that the pod belongs behind the taint. */
#pragma once

#include "policy/finding.h"

#define EVICTIONS_KEY "evictions"

/* Brings the record's key up to date. Returns what nodes_evicted_new gives, or NULL. */
json_object *evictions_observe(const struct subject *subject, json_object *memory);
