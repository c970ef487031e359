/* Logs in as kubectl does for a user with `auth-provider: oidc`. */
#pragma once

#include "kube/auth/exec.h"

/* Gives the kubeconfig's id-token, and first renews one that has expired. It cannot be cancelled:
 * an issuer may take a refresh token only once, so its answer has to reach the file. */
bool oidc_log_in(const struct settings *settings, struct login *out, struct error *err);
