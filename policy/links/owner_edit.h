/* Tells whoever edits an owner which workloads must follow, by its profiles' links. */
#pragma once

#include "policy/finding.h"

/* A profile may point anywhere in an owner. */
#define OWNER_EDIT_FIELDS \
    "", "/metadata/!managedFields", "/metadata/annotations/!kubectl.kubernetes.io~1last*"

/* For the fields that the running rule links. */
void owner_edit_check(const struct subject *subject, struct findings *out);

/* A check's needs_more. */
bool owner_edit_needs_all(const struct subject *subject);
