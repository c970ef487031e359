/* One JSON object a line on standard error. Any thread may log. Never log a token or a Secret. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
};

/* Call before starting threads. The default is info. */
bool log_set_level(const char *name, struct error *err);
bool log_enabled(enum log_level level);

/* The message is followed by pairs of key and value, all strings. A NULL value is left out. */
#define log_at(level, ...) log_write(level, (const char *const[]){__VA_ARGS__, NULL})
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

void log_write(enum log_level level, const char *const *message_and_pairs);

/* Those for which base/log_queue.h had no room. */
uint64_t log_dropped_lines(void);
