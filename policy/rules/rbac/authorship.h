/* What managedFields says about who last wrote an RBAC object. Only audits ask: they have no
 * userInfo. */
#pragma once

#include "policy/config/config.h"

/* The entry of the kubectl or oc command that alone holds this top-level field, or NULL. */
const json_object *authorship_by_hand(const json_object *object, const char *field);

/* Whether kubectl or oc wrote this label. */
bool authorship_label_by_hand(const json_object *object, const char *key);

/* Whether the ClusterRole aggregation controller holds the field. */
bool authorship_is_aggregation(const json_object *object, const char *field);

/* Whether any manager holds the field. Nobody holds one that was removed. */
bool authorship_is_known(const json_object *object, const char *field);

/* Whether a manager other than `entry` made the object an operator's. If not, the object was
 * installed by hand, and kubectl is its rightful writer. */
bool authorship_has_operator(const struct config *config, const json_object *object,
                             const json_object *entry);
