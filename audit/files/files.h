/* The files that `check` was pointed at. */
#pragma once

#include "audit/files/manifests.h"

#define MANIFEST_FILE_LIMIT (512 * MIB)

/* Takes a file, "-", or a folder: all its .yaml, .yml and .json files at any depth, in name order,
 * but for hidden ones. What cannot be read becomes an error in the report. */
void files_read(struct manifests *manifests, const char *path, struct report *report);
