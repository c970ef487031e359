/* The links that profiles give for one slot of a workload. */
#pragma once

#include "model/slot.h"
#include "policy/links/lineage.h"

/* With no owner read: the fields of the subject that profiles may link. */
struct profiled_fields {
    pod_field_set all;
    pod_field_set by_keys; /* those that its profile's keys nodeSelector and tolerations do link */
};

struct profiled_fields profiled_fields_of(const struct subject *subject);

/* Walks them, from the nearest owner up, and reads no more owners than it must:
 *
 *     for (struct slot_links each = {lineage, .slot = slot}; slot_links_next(&each);) */
struct slot_links {
    struct lineage *lineage;
    const struct slot *slot;
    struct ancestor *ancestor; /* perhaps one that could not be read */
    struct profile_links at;
};

bool slot_links_next(struct slot_links *each);

/* What the present link's owner wants, as owner_fields_read gives it, or the profile's default. */
bool slot_links_read(const struct slot_links *each, json_object **out);

/* The list of tolerations that an owner has for a workload. */
struct owners_tolerations {
    json_object *listed;
    char *place; /* "/spec/tolerations of Agent scan/main"; NULL if no owner has any */
    char *why;   /* as in struct owner, for one that a link names and that could not be read */
};

#define AUTO_OWNERS_TOLERATIONS AUTO(owners_tolerations_done)
void owners_tolerations_done(struct owners_tolerations *tolerations);

/* Those that a link names. Short of an exact link, any list in the direct owner may be the one that
 * its operator uses. `direct` has been through owner_read. */
struct owners_tolerations owners_tolerations_of(const struct subject *subject,
                                                const struct owner *direct);
