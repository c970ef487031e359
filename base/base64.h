/* Base64, which Kubernetes uses for bytes: Secrets, caBundle and a kubeconfig's inline data. */
#pragma once

#include "base/json/doc.h"

/* Replaces the contents of out. NULL decodes to nothing. False, and out empty, unless base64. */
bool base64_decode(const char *encoded, struct text *out);

/* Appends to out. */
void base64_encode(const char *plain, struct text *out);
json_object *base64_string_new(const char *plain);
