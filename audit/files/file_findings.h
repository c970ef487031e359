/* Runs the rules on an object in files, and keeps what the files bear out. */
#pragma once

#include "audit/files/owners.h"
#include "policy/finding.h"

/* The owners must view from the subject's origin. A rule whose verdict hangs on which of several
 * equally near copies it reads gives an unknown instead; those rules are returned. Of a merely
 * related object, only the findings that the named files may have caused are kept. `out` must be
 * empty. */
rule_set file_findings_make(struct file_owners *owners, const struct subject *subject,
                            struct findings *out);
