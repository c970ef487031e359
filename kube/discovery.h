/* Finds the resource that serves a kind, and remembers it for a while. Threads may share one. */
#pragma once

#include "kube/transport.h"

struct discovery;

/* Borrows the transport. */
struct discovery *discovery_new(struct transport *transport);
void discovery_free(struct discovery *discovery);

enum kube_status discovery_resolve(struct discovery *discovery, const struct object_key *ref,
                                   int64_t deadline_ms, struct kube_resource *out,
                                   struct error *err);

/* See kube_custom_kinds. */
enum kube_status discovery_custom_kinds(struct discovery *discovery, int64_t deadline_ms,
                                        json_object **out, struct error *err);

void discovery_forget(struct discovery *discovery, const struct object_key *ref);

/* The answer has just been seen to hold, so it need not be asked for again yet. */
void discovery_confirm(struct discovery *discovery, const struct object_key *ref);
