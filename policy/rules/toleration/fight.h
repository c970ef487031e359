/* An operator that compares the template with its own, and deletes the pods on any difference,
 * never comes to rest while Holdfast adds tolerations. Its writes look like any repeated apply, so
 * only the pods show it: all of them are replaced, again and again, with no new revision. */
#pragma once

#include "policy/finding.h"

#define FIGHT_KEY "podsReplaced"

/* Brings the record's key up to date. Returns the times at which all pods were replaced. */
json_object *fight_observe(const struct subject *subject, json_object *memory);

void fight_check(const struct subject *subject, struct findings *out);
