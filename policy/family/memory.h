/* Brings an owner's history up to date. */
#pragma once

#include "policy/family/history.h"

/* From nothing: the links that hold now. NULL if there are none, or the config has just those. */
json_object *memory_lessons_new(const struct subject *subject);

/* Renews the one in a record, or else the one in the profiles' `seen`, and lends it. With
 * `keeps_record` it starts one where there is neither. */
const json_object *memory_observe(const struct subject *subject, json_object *record,
                                  bool keeps_record);

/* The same for rules: it renews one only if nobody has. NULL if there is none. */
const json_object *memory_of(const struct subject *subject);
