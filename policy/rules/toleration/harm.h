/* Holdfast answers for what it added: pods that are refused, Pending or never ready because of it.
 */
#pragma once

#include "policy/finding.h"

/* What harm_check reads, beside what selects nodes and pods. */
#define HARM_FIELDS "/status/currentNumberScheduled"

void harm_check(const struct subject *subject, struct findings *out);
