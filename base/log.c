#include "base/log.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

static const char *const level_names[] = {"debug", "info", "warn", "error"};
static enum log_level threshold = LOG_LEVEL_INFO;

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
        text_append(line, line->size == 0 ? "{" : ",");
        text_append_json_string(line, key);
        text_append(line, ":");
        text_append_json_string(line, value);
    }
}

void log_write(enum log_level level, const char *const *message_and_pairs)
{
    if (!log_enabled(level)) {
        return;
    }
    AUTO_TEXT struct text line = {0};

    append_member(&line, "time", clock_format(time(NULL)).text);
    append_member(&line, "level", level_names[level]);
    append_member(&line, "msg", message_and_pairs[0]);
    for (const char *const *pair = message_and_pairs + 1; pair[0] != NULL; pair += 2) {
        append_member(&line, pair[0], pair[1]);
    }
    text_append(&line, "}\n");
    fputs(line.data, stderr);
}
