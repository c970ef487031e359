/* The current login, kept fresh from a token file or a plugin: exec or OIDC. Threads may share one.
 * Each change of login starts a new generation. */
#pragma once

#include "kube/auth/exec.h"

struct credentials;

/* Borrows the settings. Reads the token file. Where they are attended, it also runs the plugin, and
 * waits for all the time that it has. */
bool credentials_new(const struct settings *settings, struct credentials **out, struct error *err);
void credentials_free(struct credentials *credentials);
DEFINE_CLEANUP(credentials)

/* `out` gets a copy. */
bool credentials_get(struct credentials *credentials, int64_t deadline_ms, struct login *out,
                     struct error *err);

/* The API server refused that generation, so the next call asks the source again. */
void credentials_reject(struct credentials *credentials, uint64_t generation);
