/* Which Deployments run operators. */
#pragma once

#include "policy/config/config.h"

bool operator_is_named_by(const struct profile *profile, const json_object *deployment);

/* The name of the ClusterServiceVersion that installed it, or NULL. */
const char *operator_olm_owner(const json_object *deployment);

/* Whether a profile names it, or OLM installed it. */
bool operator_is(const struct config *config, const json_object *deployment);

bool operator_is_named_like_one(const char *name);
