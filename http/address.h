/* Listening sockets from ADDR:PORT. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Takes 127.0.0.1:8443, [::1]:8443, a host name, or :8443 for every address of both families. Port
 * 0 picks a free one; `bound` gets the address as it turned out. */
bool address_listen(const char *address, int *out, struct text *bound, struct error *err);
