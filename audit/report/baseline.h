/* The findings of an earlier run, which do not fail this one. Its file is that run's JSON output.
 */
#pragma once

#include "audit/report/report.h"

#define BASELINE_FILE_LIMIT (512 * MIB)

/* Start from {0}. */
struct baseline {
    json_object *counts; /* by a finding's identity, then by its file */
};

/* Errors name the file. */
bool baseline_read(const char *path, struct baseline *out, struct error *err);
void baseline_done(struct baseline *baseline);

/* Marks each finding as known or new, and takes the known ones out of the report's counts. */
void baseline_apply(const struct baseline *baseline, struct report *report);
