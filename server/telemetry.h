/* The log line and the metrics of each admission. Any thread may call these. */
#pragma once

#include "server/admission.h"

void telemetry_note_admission(const struct config *config, const struct review *review,
                              enum stage stage, const struct decision *decision,
                              int64_t duration_us);
void telemetry_write_metrics(const struct config *config, struct text *out);
