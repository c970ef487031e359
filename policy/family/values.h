/* Links by history between an owner's values and its children's: is the old value still where it
 * was? */
#pragma once

#include "policy/family/history.h"

/* Keeps the earlier links that are broken, and adds those that hold now. */
void values_renew(const struct renewal *renewal);

/* Reports the broken links of a history that was just renewed. */
void values_report(const struct subject *subject, const json_object *history, struct findings *out);
