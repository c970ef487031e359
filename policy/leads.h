/* What to read of a cluster to find owners and their children. The index's terms lead from the
 * objects that are known to the kinds of their owners. */
#pragma once

#include "model/kind.h"
#include "store/store.h"

/* What is kept of an object of child_kinds. */
extern const struct shape leads_child_shape[];

/* A label selector that leaves out those of the kind that are no owner's children; or NULL. */
const char *leads_child_selector(const struct kind *kind);

/* Whether objects of the group are judged as owners. */
bool leads_group_has_owners(const char *group);

/* Whether an object that gains or loses the term may change the answer below. */
bool leads_hang_on(const char *term);

/* A map from each kind's key to its version: first those that the stores' objects name as their
 * owners, and then those of `served`, from kube_custom_kinds, that policy/ties.h may guess. */
json_object *leads_owner_kinds_new(struct store *store, struct store *children,
                                   const json_object *served);
