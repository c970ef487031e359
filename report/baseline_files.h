/* Finds the files that a baseline names, though it was written in another folder. */
#pragma once

#include "base/table.h"

/* The keys of `files` are paths as the baseline has them. Each gets its resolved path as its value,
 * which the table must own, or keeps NULL if the file is gone. Returns how many were found. */
size_t baseline_files_find(struct table *files, const char *baseline_path);
