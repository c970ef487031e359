/* Runs another program to its end, with no shell and no input. */
#pragma once

#include "base/json/doc.h"

/* `words` is a list of strings, of which the first is looked for in PATH. Replaces `out` with what
 * the program printed. An error starts with its name, and quotes its standard error. One that
 * passes a limit is killed. */
bool program_run(const json_object *words, size_t limit, int64_t timeout_ms, struct text *out,
                 struct error *err);
