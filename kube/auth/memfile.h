/* Private files, for what must have a path. They exist only in memory, which
 * takes Linux. A build of the CLI alone has them in the temporary folder, until memfile_done. */
#pragma once

#include "base/error.h"

/* Start from {0}. The path is NULL while the file is not open, and in memory it needs /proc. */
struct memfile {
    int descriptor;
    char *path;
};

bool memfile_open(struct memfile *file, const char *contents, struct error *err);
void memfile_done(struct memfile *file);
