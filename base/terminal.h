/* Standard error, where a person watches it. A line of progress and the prompts of other programs
 * take turns on it. Any thread may call these. */
#pragma once

#include "base/memory.h"

/* Unless standard error is a terminal, these do nothing. The line counts the seconds by itself. */
void terminal_start_progress(void);
void terminal_show_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_end_progress(void);

/* Around a program that may write there: no progress is drawn over what it says. */
void terminal_lend(void);
void terminal_take_back(void);
