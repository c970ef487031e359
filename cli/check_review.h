/* `check` on an AdmissionReview: what the webhook would answer. */
#pragma once

#include "audit/files/owners.h"

/* As in the API server, /validate sees the object as /mutate left it. A denial is a violation. */
void check_review(struct file_owners *owners, json_object *review_doc, const struct source *source,
                  struct report *report);
