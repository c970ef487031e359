/* Which Roles, ClusterRoles and bindings an operator manages, and what marks them so. */
#pragma once

#include "policy/config/config.h"

#define GUARD_LABEL "holdfast.dev/managed-by"

/* The fields whose content is guarded. Ends in NULL. */
extern const char *const managed_fields[];

/* The first profile that selects the object, or NULL. */
const struct profile *managed_profile(const struct config *config, const json_object *object);

/* Whether this label of the object marks it as managed. */
bool managed_label_is_mark(const struct config *config, const json_object *object, const char *key);

/* Whether one of its ownerReferences points where this one does. */
bool managed_has_owner(const json_object *object, const json_object *reference);

/* The name of what manages it, for messages; NULL if nothing does. */
char *managed_by(const struct config *config, const json_object *object);

/* How a list or map in a managed field differs from what is wanted, for messages. */
char *managed_describe_difference(const json_object *found, const json_object *wanted);
