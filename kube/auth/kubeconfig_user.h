/* A kubeconfig's user: its token, certificate or exec plugin, and whom it impersonates. */
#pragma once

#include "kube/auth/kubeconfig_section.h"

/* The settings must already hold the cluster's. */
bool kubeconfig_user_read(struct section user, struct section cluster, struct settings *out,
                          struct error *err);
