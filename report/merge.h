/* One report from those of several clusters. */
#pragma once

#include "report/report.h"

/* An empty report that collects what the whole one does. It borrows the cluster's name, which is
 * NULL if there will be no other part. */
struct report report_part_of(const struct report *whole, const char *cluster);

/* Ends a part. The server may be NULL, and `failure` is unless the audit could not run to its end.
 * `installed`, unless NULL, says whose config and state it went by. */
void report_name_cluster(struct report *part, const char *name, const char *server,
                         const char *failure, const char *installed);

/* Moves what it can. The part still needs report_done. */
void report_merge(struct report *whole, struct report *part);
