/* The Deployments that run operators: named by a profile, installed by OLM, or known by their
 * rights. */
#pragma once

#include "model/container.h"
#include "policy/owner.h"

/* What the functions below read of a Deployment, beside its metadata. */
#define OPERATOR_FIELDS CONTAINER_FIELD("env"), CONTAINER_FIELD("command"), CONTAINER_FIELD("args")

/* A lookup's filter, whose first argument is the config. */
bool operator_is(const void *config, const json_object *deployment);

/* The key that lists them all. */
struct lookup_key operator_list_key(const struct config *config);

/* A new list of its variables and arguments that may name images: {name, value, declared}. One is
 * declared if its name says that it is for what the operator manages. */
json_object *operator_images_new(const struct profile *profile, const json_object *deployment);

/* Lends those of that list that may name a version of the image. The first call attaches an index
 * to the list, so a source should hand out one list, and never change it afterwards. */
const json_object *operators_naming(json_object *operators, const char *image);

/* A new map of the Deployments whose ServiceAccount may write the owner's kind in the subject's
 * namespace. */
json_object *operator_find_by_rights_new(const struct subject *subject, const struct owner *owner);

bool operator_is_named_like_one(const char *name);

/* Whether it is the one that looks after this owner. */
bool operator_serves(const struct subject *subject, const struct owner *owner,
                     const json_object *deployment);
