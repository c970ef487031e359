/* Keeps a person from emptying or deleting a managed role or binding. */
#pragma once

#include "policy/finding.h"

void guard_check(const struct subject *subject, struct findings *out);
