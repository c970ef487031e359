/* A write makes Holdfast the manager of the fields that it set, and the next server-side apply of
 * the object's real author would conflict with that. */
#pragma once

#include "kube/client.h"

/* Gives that claim up. `owned_stored` is the object as the write left it. */
bool claims_give_up(struct kube_client *client, const struct object_key *ref,
                    json_object *owned_stored, int64_t deadline_ms, struct error *err);
