#include "base/log.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/doc.h"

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

void log_write(enum log_level level, const char *const *message_and_pairs)
{
    if (!log_enabled(level)) {
        return;
    }
    AUTO_JSON json_object *line = doc_object_new();

    doc_set_string(line, "time", clock_format(time(NULL)).text);
    doc_set_string(line, "level", level_names[level]);
    doc_set(line, "msg", doc_printable_new(message_and_pairs[0]));
    for (const char *const *pair = message_and_pairs + 1; pair[0] != NULL; pair += 2) {
        if (pair[1] != NULL) {
            doc_set(line, pair[0], doc_printable_new(pair[1]));
        }
    }
    AUTO_FREE char *text = text_format("%s\n", doc_print(line));
    fputs(text, stderr);
}
