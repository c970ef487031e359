/* Links that were seen to hold. Each is a map: {group, owner, from, to, container} say which field
 * of which kind of owner went where. A workload's own also has `seen`, the value, and `had`,
 * a digest of the workload's field at the time. One that is remembered for a kind of owner has the
 * `kind` and the `name` of the workload instead. */
#pragma once

#include "model/slot.h"
#include "policy/links/lineage.h"

/* The key of a workload's record. */
#define LINKS_KEY "links"

/* A value that an owner gains this long after its workload has it was there by default. */
#define LINKS_ACCIDENT_AFTER_S 30

/* Brings a workload's record up to date, and lends its links. */
const json_object *learned_observe(const struct subject *subject, json_object *memory);

/* Lends those of a record, as it is. */
const json_object *learned_of(const json_object *memory);

/* Whether a link rests on one agreement that may be chance. It holds for its own owner alone. */
bool learned_is_tentative(const json_object *link);

/* A new list: the subject's links that hold now, and those that it had before. */
json_object *learned_links_new(struct lineage *lineage);

/* The owner that a link is from, or NULL if that is not at hand. */
const struct ancestor *learned_owner_of(struct lineage *lineage, const json_object *link);

/* The form of a workload's own link that holds for all owners of that kind. NULL if the owner is
 * not at hand. */
json_object *learned_for_kind_new(struct lineage *lineage, const json_object *link);

/* Lends the value that the subject's own link from that field remembers; or NULL. */
const json_object *learned_seen(const struct subject *subject, const struct ancestor *ancestor,
                                const struct slot *slot, const char *from);

/* A new list of those that are about one slot: the subject's own, the tentative ones of profiles,
 * and then its kind of owner's. */
json_object *learned_for_slot_new(struct lineage *lineage, const struct ancestor *ancestor,
                                  const struct slot *slot);

/* A new list of the parts of `seen` that the owner no longer has anywhere, and the slot still has.
 */
json_object *learned_leftovers_new(struct lineage *lineage, struct ancestor *ancestor,
                                   const struct slot *slot, const json_object *seen,
                                   const json_object *present);
