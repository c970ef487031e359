/* Audits the clusters that the flags name, side by side, into one report. */
#pragma once

#include "cli/command.h"
#include "report/report.h"

// clang-format off
#define FLEET_FLAGS \
    {"context", "NAME", .help = "The kubeconfig context to use. Repeat it for several clusters."}, \
    {"all-contexts", NULL, .help = "Audit the cluster of every context."}
// clang-format on

/* Among several clusters, one that cannot be audited is an error in the report. Alone, it makes
 * this fail. */
bool fleet_audit(const struct arguments *arguments, struct report *report, struct error *err);
