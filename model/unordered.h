/* Compares lists as sets, at every depth: tolerations, RBAC rules and subjects mean the same in any
 * order. A field that is empty or holds its API default counts as absent. */
#pragma once

#include "base/json/doc.h"

bool unordered_equal(const json_object *a, const json_object *b);

/* A new list of the items of `list` that `other` lacks. */
json_object *unordered_difference(const json_object *list, const json_object *other);

/* Whether `other` has every item of `list`. */
bool unordered_subset(const json_object *list, const json_object *other);
