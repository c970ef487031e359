/* Finds the cluster: in a kubeconfig, or else in a pod's surroundings. */
#pragma once

#include "kube/auth/settings.h"

/* Start from {0}, and call settings_done whatever this returns. Leaves `server` NULL when no
 * cluster is configured anywhere. */
bool settings_locate(const struct kube_options *options, struct settings *out, struct error *err);
