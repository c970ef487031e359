/* Objects that have a controller install manifests from elsewhere, such as a HelmRelease. */
#pragma once

#include "report/report.h"

/* If the object is one, notes that what it installs was passed over. */
void deployers_note(const json_object *object, const struct source *source, struct report *report);
