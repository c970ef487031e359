/* The rule at admission: it keeps what was added, and adds more where pods roll anyway. */
#pragma once

#include "policy/finding.h"

void admit_check(const struct subject *subject, struct findings *out);

/* These only keep, since to drop additions would restart the pods: where the rule is off for the
 * DaemonSet, and where its namespace has not opted in. */
void admit_check_exempt(const struct subject *subject, struct findings *out);
void admit_check_keep(const struct subject *subject, struct findings *out);

/* Whether they need the whole template, and managedFields. */
bool admit_needs_more(const struct subject *subject);
