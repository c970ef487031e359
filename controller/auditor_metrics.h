/* The gauges and counters of the continuous audit. */
#pragma once

#include "controller/inspection.h"

/* Sets the gauges from a table of struct tracked. */
void auditor_metrics_count(const struct table *tracked, struct auditor_counts *counts);

void auditor_metrics_write(const struct auditor_counts *counts, struct cache_health watches,
                           struct text *out);
