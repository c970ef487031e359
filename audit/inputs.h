/* The files that `check` was pointed at, read into memory. */
#pragma once

#include "audit/report.h"

#define INPUT_FILE_LIMIT (512 * MIB)

struct input {
    char *name;
    struct text contents;
};

/* Start from {0}. */
struct inputs {
    struct input *files;
    size_t count;
};

void inputs_done(struct inputs *inputs);

/* Takes a file, "-", or a folder: all its .yaml, .yml and .json files at any depth, in name order,
 * but for hidden ones. What cannot be read becomes an error in the report. */
void inputs_add(struct inputs *inputs, const char *path, struct report *report);
