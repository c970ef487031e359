/* One report for each object with findings, in wgpolicyk8s.io and openreports.io, where their CRDs
 * are installed. Nothing is polled while the watches of those CRDs and of the reports work. */
#pragma once

#include "controller/inspection.h"

/* Writes, changes or deletes the inspected object's reports, if they are out of date. */
void policy_report_publish(struct inspection *inspection);

/* Call for each change. Queues the objects whose reports may be gone, and all that have findings if
 * a kind of report may have arrived. */
void policy_report_note_change(struct controller_context *context, const struct object_key *key,
                               const char *version);
