/* Names of files. */
#pragma once

#include "base/text.h"

/* An absolute `name` stays as it is. */
char *path_join(const char *folder, const char *name);

/* Absolute, with no link or dot in it; or a copy if there is no such file. */
char *path_resolve_new(const char *path);

/* "." for a bare name. */
char *path_folder_new(const char *path);
const char *path_name_at(const char *path);

/* What follows the folder in the path, or NULL if it is not in there. Both must be resolved. */
const char *path_within_at(const char *folder, const char *path);

bool path_is_file(const char *path);
bool path_is_folder(const char *path);
