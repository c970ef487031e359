/* An edit of an owner after which none of its children changed. */
#pragma once

#include "policy/finding.h"

/* `edit` is that of policy/family/edits.h, or NULL. Fields that have a finding get no second one.
 */
void idle_edit_check(const struct subject *subject, const json_object *edit, struct findings *out);
