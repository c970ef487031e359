/* Files that exist only in memory, for what must have a descriptor or a path yet stay off disk. */
#pragma once

#include "base/error.h"

/* Start from {0}. The path needs /proc, and is empty while the file is not open. */
struct memfile {
    int descriptor;
    char path[32];
};

bool memfile_open(struct memfile *file, const char *contents, struct error *err);
void memfile_done(struct memfile *file);
