/* What long-running commands need of the process. */
#pragma once

#include "cli/command.h"

/* Sets the log level and the process's limits, and holds SIGTERM and SIGINT for
 * daemon_wait_for_signal. Call before any thread starts. */
bool daemon_begin(const struct arguments *arguments, struct error *err);

/* False if the time runs out first. A negative timeout waits for ever. */
bool daemon_wait_for_signal(int64_t timeout_ms);
