/* Tolerations, and the catch-all: the one that matches every taint, for ever. */
#pragma once

#include "model/object.h"

#define TOLERATIONS_PATH POD_SPEC_PATH "/tolerations"

bool catch_all_is(const json_object *toleration);
bool catch_all_in(const json_object *tolerations);
json_object *catch_all_new(void);

/* A new list of the other tolerations. */
json_object *catch_all_removed(const json_object *tolerations);
