/* PEM that has a path, since libcurl's GnuTLS build takes nothing else. For inline PEM a private
 * file is made. It exists only in memory, which takes Linux and /proc. A build of the CLI alone has
 * it in the temporary folder, until pem_file_done. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Start from {0}, which stands for none, or from a path. */
struct pem_file {
    char *path;
    char *data; /* NULL unless it was inline */
    int descriptor;
};

/* Call pem_file_done whatever this returns. */
bool pem_file_make(struct pem_file *file, const char *data, struct error *err);
void pem_file_done(struct pem_file *file);

/* Into an empty text, which stays empty if there is none. */
bool pem_file_read(const struct pem_file *file, struct text *out, struct error *err);
