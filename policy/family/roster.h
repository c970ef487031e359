/* Links by history between an owner and its children themselves. One from /spec says that the child
 * was there under that spec. One from further in says that the child belongs to that part. */
#pragma once

#include "policy/family/history.h"

#define WHOLE_SPEC "/spec"

/* Keeps the earlier links that are broken, and adds those that hold now. */
void roster_renew(const struct renewal *renewal);
