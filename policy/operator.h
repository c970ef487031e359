/* The Deployments that run operators: named by a profile, or installed by OLM. */
#pragma once

#include "model/container.h"
#include "policy/owner.h"

/* What the functions below read of a Deployment, beside its metadata. */
#define OPERATOR_FIELDS CONTAINER_FIELD("env")

/* A lookup's filter, whose first argument is the config. */
bool operator_is(const void *config, const json_object *deployment);

/* The key that lists them all. */
struct lookup_key operator_list_key(const struct config *config);

/* A new list of its environment variables that name images for what it manages. */
json_object *operator_images_new(const struct profile *profile, const json_object *deployment);

/* Whether it is the one that looks after this owner. */
bool operator_serves(const struct subject *subject, const struct owner *owner,
                     const json_object *deployment);
