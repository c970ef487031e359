/* The response of an AdmissionReview. */
#pragma once

#include "server/review.h"

/* Start from {0}, which allows the write and says nothing. */
struct verdict {
    struct text denial;
    json_object *warnings;
    json_object *patch;
    json_object *audit_annotations;
};

void verdict_done(struct verdict *verdict);

/* Appends the AdmissionReview that answers the request with this uid. Its texts are made printable,
 * since the API server drops a warning that holds a control character. */
void verdict_write(const struct verdict *verdict, const char *uid, struct text *out);
