/* An owner's placement changes, and its operator may never pass that on. This tells whoever edits
 * the owner which DaemonSets have to follow. It never denies. */
#pragma once

#include "policy/finding.h"

void owner_edit_check(const struct subject *subject, struct findings *out);
