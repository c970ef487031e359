/* Finds the resource that serves a kind, and remembers it for a while. Any thread may call these.
 */
#pragma once

#include "kube/transport.h"

/* Kinds that were found are remembered; others are asked for again. */
enum kube_status kube_resolve(struct kube_client *client, const struct object_key *ref,
                              int64_t deadline_ms, struct kube_resource *out, struct error *err);

/* Replaces what is remembered, and makes it fresh. NULL forgets the kind. */
void discovery_remember(struct kube_client *client, const struct object_key *ref,
                        const struct kube_resource *resource);

/* In one request, a map from the key of each custom kind that can be watched to its preferred
 * version. An API server with no aggregated discovery gives only groups, with an empty kind. */
enum kube_status kube_custom_kinds(struct kube_client *client, int64_t deadline_ms,
                                   json_object **out, struct error *err);
