/* Whole files. Errors name the path. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Replaces the contents of out. */
bool file_read(const char *path, size_t limit, struct text *out, struct error *err);
bool file_read_descriptor(int descriptor, const char *name, size_t limit, struct text *out,
                          struct error *err);
