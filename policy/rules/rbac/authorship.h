/* What managedFields says about who wrote an RBAC object. Audits have no userInfo, and at admission
 * that does not tell a tool from the person whose credentials it has. */
#pragma once

#include "policy/subject.h"

/* The entry of the kubectl or oc command that alone holds this top-level field, or NULL. */
const json_object *authorship_by_hand(const json_object *object, const char *field);

/* Whether kubectl or oc wrote this label. */
bool authorship_label_by_hand(const json_object *object, const char *key);

/* Whether such a manager holds the field. Nobody holds one that was removed. */
bool authorship_is_held_by(const json_object *object, const char *field,
                           const char *manager_pattern);

/* Whether a manager other than `entry` made the object an operator's. If not, the object was
 * installed by hand, and kubectl is its rightful writer. */
bool authorship_has_operator(const struct config *config, const json_object *object,
                             const json_object *entry);

/* Whether the tool that has this field manager installed the object. Never kubectl or oc. */
bool authorship_is_installer(const struct config *config, const json_object *object,
                             const char *manager);

/* The field manager of an update, or NULL if nothing tells. */
const char *authorship_of_update(const struct subject *subject);
