/* Keeps a person from emptying or deleting a managed role or binding. */
#pragma once

#include "policy/finding.h"

void guard_check(const struct subject *subject, struct findings *out);

/* Whether guard_check may ask who installed the object. */
bool guard_needs_authors(const struct subject *subject);
