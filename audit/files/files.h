/* The files that `check` was pointed at, read into memory. */
#pragma once

#include "audit/report/report.h"

#define MANIFEST_FILE_LIMIT (512 * MIB)

struct file {
    char *name;
    struct text contents;
};

/* Start from {0}. */
struct files {
    struct file *items;
    size_t count;
};

void files_done(struct files *files);

/* Takes a file, "-", or a folder: all its .yaml, .yml and .json files at any depth, in name order,
 * but for hidden ones. What cannot be read becomes an error in the report. */
void files_add(struct files *files, const char *path, struct report *report);
