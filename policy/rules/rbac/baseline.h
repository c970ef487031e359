/* A managed RBAC object's content as last seen with no manual writer. It stands in the object's
 * record in the state, and is the only thing that repair restores from. */
#pragma once

#include "policy/rule.h"

/* Brings the record's baseline up to date with the object, and lends it. NULL if there is none. */
const json_object *baseline_update(const struct config *config, const json_object *object,
                                   json_object *record);

/* The object as its baseline has it, with nothing of the API server's. */
json_object *baseline_object_new(const struct kind *kind, const struct lookup_key *key,
                                 const json_object *baseline);

/* Operators delete roles of their own, and such a finding would otherwise stand for ever. */
bool baseline_outlives_deletion(const json_object *record, time_t now);

/* For a subject that baseline_object_new made, after the object was deleted: adds a finding if its
 * operator still seems to want it. */
void baseline_check_deleted(const struct subject *subject, struct findings *out);
