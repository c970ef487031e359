/* The work for one key of the queue. */
#pragma once

#include "controller/inspection.h"

/* For the context's table of statuses. */
void object_status_free(void *status);

/* Judges the object from its present state, reports and repairs what is due, and queues it again
 * for when more will be. */
void inspect(struct controller_context *context, const char *key);
