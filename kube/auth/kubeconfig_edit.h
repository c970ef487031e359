/* Stores a user's renewed tokens in a kubeconfig file, whose path must be resolved. */
#pragma once

#include "base/json/doc.h"

/* The config of that user's auth-provider, or NULL. */
json_object *kubeconfig_provider_at(const json_object *kubeconfig, const char *user);

/* Ask this before tokens are spent. */
bool kubeconfig_check_editable(const char *path, struct error *err);

/* Sets those members of that config, for one thread at a time. As with kubectl, the file loses its
 * comments. */
bool kubeconfig_edit_provider(const char *path, const char *user, const json_object *changes,
                              struct error *err);
