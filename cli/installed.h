/* The config and state of the Holdfast that runs in a cluster, so that a command judges as it does.
 */
#pragma once

#include "audit/cluster/cluster.h"
#include "cli/command.h"

/* Start from {0}. */
struct installed {
    bool is_unwanted; /* set it to take only the state that a flag names */
    char *sentence;   /* what is in use, or why not; NULL if no Holdfast was found */
    struct config *config;
    struct state state;
    char *secret_key;
    char *namespace;
    char *name;
};

void installed_done(struct installed *installed);

/* Takes a connected audit with the config of the flags, and lends it a state and perhaps another
 * config. With --config it looks for no Holdfast. Fails only if it cannot read the state that
 * --state-namespace names. The command needs FLAG_CONFIG and FLAG_STATE_NAME. */
bool installed_adopt(const struct arguments *arguments, struct cluster_audit *audit,
                     struct installed *out, struct error *err);
