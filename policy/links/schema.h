/* Holds what a profile says of an owner against the cluster's own word, its CRD. A pointer with a
 * typo leads to nothing, which would otherwise read as an owner that wants nothing. */
#pragma once

#include "policy/links/lineage.h"

/* Why the pointer cannot lead to that field in this owner, with the nearest one that could; NULL if
 * it can, or if nothing tells. */
char *schema_pointer_fault_new(const struct subject *subject, const struct owner *owner,
                               const char *pointer, const struct pod_field *field);

/* Whether the subject, an owner, has there only what its CRD fills in. */
bool schema_has_defaulted(const struct subject *subject, const char *pointer);

/* A profile of the config whose kind the cluster does not serve, and which is spelt nearly as that
 * of this owner; or NULL. */
const struct profile *schema_find_misspelt(const struct subject *subject,
                                           const struct ancestor *ancestor);
