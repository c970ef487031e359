/* The findings of an earlier run, which do not fail this one. Its file is that run's JSON output.
 */
#pragma once

#include "report/report.h"

#define BASELINE_FILE_LIMIT (512 * MIB)

/* Start from {0}. */
struct baseline {
    json_object *counts; /* by a finding's identity, then by its file */
    char *only_cluster;  /* its name, if the baseline is of a single one */
    bool names_clusters; /* its findings do, as where several were audited */
    bool has_written;    /* findings in files as they are written */
    bool has_rendered;
    bool has_lost_its_files; /* it names some, and none is there */
};

/* Errors name the file. */
bool baseline_read(const char *path, struct baseline *out, struct error *err);
void baseline_done(struct baseline *baseline);

/* Marks each finding as known or new, and takes the known ones out of the report's counts. */
void baseline_apply(const struct baseline *baseline, struct report *report);

/* After that, for a check: why the baseline may not fit this run, or NULL. */
const char *baseline_caveat(const struct baseline *baseline, const struct report *report,
                            bool renders);
