/* Takes out what Holdfast added to a DaemonSet that has the undo annotation, and keeps it out. */
#pragma once

#include "policy/finding.h"

/* Whether the annotation holds for this subject. */
bool undo_is_asked(const struct subject *subject);

void undo_check(const struct subject *subject, struct findings *out);

/* For struct rule_additions. */
const char *undo_fault(const struct subject *subject);
char *undo_describe_new(const struct subject *subject);
