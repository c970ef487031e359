/* Whole files.  */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Both replace the contents of out. Errors of the first start with the path. */
bool file_read(const char *path, size_t limit, struct text *out, struct error *err);
bool file_read_descriptor(int descriptor, size_t limit, struct text *out, struct error *err);
