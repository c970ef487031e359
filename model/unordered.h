/* Compares lists as sets, at every depth: tolerations, RBAC rules and subjects mean the same in any
 * order. An empty list or map counts as absent. So does a string that holds its API default, but
 * only in the item of a list: any other map may be of labels, where "" is a value like any other.
 */
#pragma once

#include "base/json/doc.h"

bool unordered_equal(const json_object *a, const json_object *b);

/* The same for two items of lists. */
bool unordered_items_equal(const json_object *a, const json_object *b);

/* A new list of the items of `list` that `other` lacks. */
json_object *unordered_difference(const json_object *list, const json_object *other);

/* Whether `other` has every item of `list`. */
bool unordered_subset(const json_object *list, const json_object *other);
