/* Stands between the log and standard error, so that a reader who stops holds up no thread but
 * the queue's own. Any thread may call these. */
#pragma once

#include <stdint.h>

#include "base/text.h"

#define LOG_QUEUE_LIMIT MIB

/* Call before starting other threads. Until then, and for a file, lines are written at once. */
void log_queue_start(void);

/* Drops the line, and returns false, if LOG_QUEUE_LIMIT bytes are waiting. */
bool log_queue_add(const struct text *line);

/* Returns once all is written, or after a second. */
void log_queue_flush(void);
