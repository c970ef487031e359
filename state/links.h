/* The links that the controller has learned, in one record for each kind of owner. */
#pragma once

#include "policy/subject.h"
#include "state/state.h"

#define MOST_LINKS_OF_A_KIND 200

/* A full record drops its oldest quarter, but no more often than this. */
#define LINKS_PRUNE_EVERY_S 3600

/* A lookup that answers the topic LOOKUP_LINKS. */
struct stored_links {
    const struct state *state;
    struct lookup otherwise;
};

/* The context is a struct stored_links. */
enum lookup_status stored_links_get(void *context, const struct lookup_key *key, json_object **out,
                                    struct error *why);

/* Adds a workload's links to those of its owners' kinds. `changed` gets the keys of the records
 * that change. */
void stored_links_add(struct state *state, const struct subject *subject, struct table *changed);
