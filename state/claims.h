/* A write makes Holdfast the manager of the fields that it set, and the next server-side apply of
 * the object's real author would conflict with that. */
#pragma once

#include "kube/client.h"

/* Gives that claim up, unless that is done already. The webhook does it within the write itself,
 * but it may be down, and sees no creation of a role. */
enum kube_status claims_give_up(struct kube_client *client, const struct object_key *ref,
                                int64_t deadline_ms, struct error *err);
