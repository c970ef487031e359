/* Tells of the charts and kustomizations that would deploy more than the files that are checked. */
#pragma once

#include "audit/files/render_plan.h"

/* Passes over each that has a named file, but for those that the plan renders. */
void unrendered_note(const struct origins *files, const struct layout *layout,
                     const struct render_plan *plan, struct report *report);
