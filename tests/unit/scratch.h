/* A directory for a test program's files. Setting it up also makes it HOME and the working
 * directory, and clears what could lead to a real cluster. */
#pragma once

int scratch_setup(void **state);
int scratch_teardown(void **state);

/* Replaces the file in one step. It may be executed. */
void scratch_write(const char *path, const char *contents);
