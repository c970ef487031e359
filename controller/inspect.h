/* The work for one key of the queue. */
#pragma once

#include "controller/inspection.h"

/* Judges the object from its present state, reports and repairs what is due, and queues it again
 * for when more will be. */
void inspect(struct controller_context *context, const char *key);
