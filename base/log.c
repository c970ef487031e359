#include "base/log.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/log_queue.h"

static const char *const level_names[] = {"debug", "info", "warn", "error"};
static enum log_level threshold = LOG_LEVEL_INFO;
static atomic_uint_fast64_t dropped;
static atomic_uint_fast64_t dropped_unreported;

bool log_set_level(const char *name, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(level_names); i++) {
        if (text_equal(name, level_names[i])) {
            threshold = (enum log_level)i;
            return true;
        }
    }
    return error_set(err, "\"%s\" is not a log level; use debug, info, warn or error", name);
}

bool log_enabled(enum log_level level)
{
    return level >= threshold;
}

static void append_member(struct text *line, const char *key, const char *value)
{
    if (value != NULL) {
        text_append(line, ",");
        text_append_json_string(line, key);
        text_append(line, ":");
        text_append_json_string(line, value);
    }
}

static void append_line(struct text *out, enum log_level level,
                        const char *const *message_and_pairs)
{
    text_append(out, "{\"time\":");
    text_append_json_string(out, clock_format(time(NULL)).text);
    append_member(out, "level", level_names[level]);
    append_member(out, "msg", message_and_pairs[0]);
    for (const char *const *pair = message_and_pairs + 1; pair[0] != NULL; pair += 2) {
        append_member(out, pair[0], pair[1]);
    }
    text_append(out, "}\n");
}

void log_write(enum log_level level, const char *const *message_and_pairs)
{
    if (!log_enabled(level)) {
        return;
    }
    AUTO_TEXT struct text lines = {0};
    uint64_t gap = atomic_exchange(&dropped_unreported, 0);

    if (gap > 0) {
        AUTO_FREE char *count = text_format("%" PRIu64, gap);

        append_line(&lines, LOG_LEVEL_WARN,
                    (const char *const[]){"dropped log lines", "count", count, "cause",
                                          "standard error was not being read", NULL});
    }
    append_line(&lines, level, message_and_pairs);
    if (!log_queue_add(&lines)) {
        dropped++;
        dropped_unreported += gap + 1;
    }
}

uint64_t log_dropped_lines(void)
{
    return dropped;
}
