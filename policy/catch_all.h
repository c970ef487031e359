/* The toleration that matches every taint for ever, and where an operator lets us add one. */
#pragma once

#include "policy/owner.h"

#define TOLERATIONS_PATH POD_SPEC_PATH "/tolerations"

bool catch_all_is(const json_object *toleration);
bool catch_all_in(const json_object *tolerations);
json_object *catch_all_new(void);

/* A new list of the other tolerations. */
json_object *catch_all_removed(const json_object *tolerations);

bool catch_all_is_forbidden(const struct owner *owner);

/* The pointer to the owner's own tolerations, whether or not it lists any. Where a catch-all is
 * forbidden and the profile has no pointer, words for a message. */
const char *catch_all_owner_field(const struct owner *owner);

/* For an owner that was found: whether its operator leaves the tolerations to us. */
bool catch_all_is_welcome(const struct owner *owner);
