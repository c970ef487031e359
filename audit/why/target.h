/* The object that a question names as KIND/NAME, with kinds as kubectl takes them. */
#pragma once

#include "audit/why/inquiry.h"

/* In files, a NULL namespace is any. In a cluster it is that of the context. */
bool target_find(struct inquiry *inquiry, const char *operand, const char *namespace,
                 json_object **out, struct error *err);
