/* What --exclude leaves out. */
#pragma once

#include "base/json/doc.h"

/* Whether a pattern matches a run of whole names in the path, which starts with the operand. Of the
 * folders above the operand, only those inside the current one count, unless the pattern itself
 * starts outside it. */
bool exclusion_matches(const json_object *patterns, const char *operand, const char *path);
