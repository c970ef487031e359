/* Gives open findings the severity that `holdfast audit` gives them. That may take a list of a
 * workload's pods, so it is remembered between inspections. */
#pragma once

#include "controller/inspection.h"

/* Whether the severity of a finding hangs on the nodes. */
bool weighing_reads_nodes(const struct inspection *inspection);

/* Finishes the severity of each open violation, and notes which rules are `serious`. */
void weighing_settle(struct inspection *inspection);

/* Appends the nodes or pods that a rule's findings affect. */
void weighing_describe(struct inspection *inspection, size_t rule, struct text *out);
