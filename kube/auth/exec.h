/* Runs a kubeconfig's credential plugin. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "kube/auth/settings.h"

/* What a request logs in with. Start from {0}; absent values are NULL. */
struct login {
    char *token;
    char *certificate;
    char *key;
    time_t expiry;       /* 0: until the API server refuses it */
    uint64_t generation; /* see kube/auth/credentials.h */
};

#define AUTO_LOGIN AUTO(login_done)
void login_done(struct login *login);

/* Kills the plugin at the deadline, or once `cancelled` is set. Errors quote its standard error,
 * unless a person has seen that, and never its output. */
bool exec_run(const struct settings *settings, int64_t deadline_ms, const atomic_bool *cancelled,
              struct login *out, struct error *err);
