/* Goes through the clusters that the flags name, side by side, into one report. */
#pragma once

#include "cli/command.h"
#include "report/report.h"

// clang-format off
#define FLEET_FLAGS \
    {"context", "NAME", .help = "The kubeconfig context to use. Repeat it for several clusters."}, \
    {"all-contexts", NULL, .help = "Read the cluster of every context."}
// clang-format on

/* What a command gathers of each workload and owner, in place of findings; {0} for an audit. */
struct fleet_survey {
    void (*visit)(void *report, const struct subject *subject); /* that of its own cluster */
    bool ignores_installed;
};

/* Among several clusters, one that cannot be audited is an error in the report. Alone, it makes
 * this fail. One that runs out of time or is interrupted is an error too, and keeps its findings.
 */
bool fleet_read(const struct arguments *arguments, struct fleet_survey survey,
                struct report *report, struct error *err);

/* The same, or the files that the operands name if there are any. It prints the errors, and after
 * one is false unless other clusters or Ctrl-C make a part worth showing. */
bool fleet_survey(const struct arguments *arguments, struct fleet_survey survey,
                  struct report *report, struct error *err);
