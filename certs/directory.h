/* Writes a CA and a server certificate as ca.crt, ca.key, tls.crt and tls.key. */
#pragma once

#include "certs/issue.h"

/* Makes the directory and its parents if needed. Keys get mode 0600. Without `replace` a name that
 * is taken is an error. If one file cannot be written, none is left, and none is replaced. */
bool directory_write(const char *directory, const struct issued *ca, const struct issued *leaf,
                     bool replace, struct error *err);
