/* Whose child an object is where no ownerReference says so. Both sides give clues, which the index
 * files them under, and a clue that only one owner has makes a tie. A tie is a guess: it reports,
 * and never denies or repairs. */
#pragma once

#include "base/json/doc.h"
#include "store/lookup.h"

/* What ties read of a child, beside its labels and SOURCE_FIELDS. */
#define TIES_FIELDS \
    "/metadata/managedFields/manager", "/metadata/managedFields/fieldsV1/f:spec/f:selector/!*"

/* Adds the index's terms for a custom resource, or for a child that has no ownerReference. */
void ties_add_terms(const json_object *object, json_object *terms);

/* What stands for an ownerReference to the object's likely owner; or NULL. */
json_object *ties_guess_new(struct lookup *lookup, const json_object *child);

/* A new list of the objects whose likely owner this is, or NULL if that is unknown. */
json_object *ties_children_new(struct lookup *lookup, const json_object *owner, size_t most);

bool ties_is_childs_term(const char *term);

/* Adds to the set what a child's term says of the kind of its owner, if anything. */
void ties_add_topic(const char *term, struct table *topics);

/* Whether owners of that kind are worth reading, for children with those topics. */
bool ties_may_lead_to(const struct table *topics, const char *group, const char *kind);

/* Whether any child shows a clue that an owner with these terms has. */
bool ties_are_shown(struct lookup *lookup, const json_object *terms);
