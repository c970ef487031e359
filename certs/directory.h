/* Writes a CA and a server certificate as ca.crt, ca.key, tls.crt and tls.key. */
#pragma once

#include "certs/issue.h"

/* Makes the directory and its parents if needed. Keys get mode 0600. All four files are written in
 * full before any takes its name, and without `replace` a name that is taken is an error. */
bool directory_write(const char *directory, const struct issued *ca, const struct issued *leaf,
                     bool replace, struct error *err);
