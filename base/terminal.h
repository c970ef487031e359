/* Standard error, where a person watches it. A line of progress and the prompts of other programs
 * take turns on it. Any thread may call these. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* Unless standard error is a terminal, these do nothing. The line counts the seconds by itself. */
void terminal_start_progress(void);
void terminal_show_progress(const char *format, ...) PRINTF_LIKE(1, 2);
void terminal_end_progress(void);

/* A line that stays, terminal or not. It is dropped while a program asks for input. */
void terminal_note(const char *line);

/* Around a program that may write there: no progress is drawn over what it says. Those that read
 * input wait for their turn, since two would take each other's answers. */
void terminal_lend(bool reads_input);
void terminal_take_back(bool reads_input);
