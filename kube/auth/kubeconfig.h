/* Reads kubeconfig files by kubectl's rules. Errors give the file, the line and the field. */
#pragma once

#include "kube/auth/settings.h"

/* Reads the file of the options, or the files of $KUBECONFIG, or ~/.kube/config. Leaves `server`
 * NULL if the options ask for nothing and those files are missing or empty. */
bool kubeconfig_load(const struct kube_options *options, struct settings *out, struct error *err);

/* The names of those files' contexts, as a list. Contexts that differ only in their namespace count
 * as one. */
bool kubeconfig_contexts(const char *kubeconfig, json_object **out, struct error *err);
