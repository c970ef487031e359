/* The Deployments that run an owner's operator, and the images that they name. */
#pragma once

#include "model/container.h"
#include "policy/owner.h"

/* What the functions below read of a Deployment, beside its metadata. */
#define OPERATOR_FIELDS CONTAINER_FIELD("env"), CONTAINER_FIELD("command"), CONTAINER_FIELD("args")

/* A new list of its variables and arguments that may name images: {name, value, declared}. One is
 * declared if its name says that it is for what the operator manages. With `any_variable`, all
 * that some profile might declare. */
json_object *operator_images_new(const struct profile *profile, bool any_variable,
                                 const json_object *deployment);

/* The rule's add_terms. */
void operators_add_terms(const struct config *config, const struct kind *kind,
                         const json_object *object, json_object *terms);

/* Adds to a map by key those that a profile or OLM says look after the owner, and that may name a
 * version of the image. */
bool operators_add_declared(const struct subject *subject, const struct owner *owner,
                            const char *image, json_object *operators, struct error *why);
