/* The links that the controller has learned, in one record for each kind of owner. */
#pragma once

#include "policy/subject.h"
#include "state/state.h"
#include "store/changes.h"

#define MOST_LINKS_OF_A_KIND 200

/* A full record drops its oldest quarter, but no more often than this. */
#define LINKS_PRUNE_EVERY_S 3600

/* For a lookup's source, and a key of LINKS_KIND. */
enum lookup_status stored_links_get(const struct state *state, const struct object_key *key,
                                    json_object **out);

/* Adds a workload's links to those of its owners' kinds, and notes the records that change. */
void stored_links_add(struct state *state, const struct subject *subject, struct changes *changes);
