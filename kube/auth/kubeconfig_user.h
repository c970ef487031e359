/* A kubeconfig's user: how it logs in, and whom it impersonates. */
#pragma once

#include "kube/auth/kubeconfig_section.h"

/* The settings must already hold the cluster's. */
bool kubeconfig_user_read(const char *name, struct section user, struct section cluster,
                          struct settings *out, struct error *err);
