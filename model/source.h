/* The tool that installed an object, and will write it again from its own source. */
#pragma once

#include "model/object.h"

/* What source_describe reads, beside the labels. */
#define SOURCE_FIELDS "/metadata/annotations/meta.helm.sh~1*", "/metadata/annotations/argocd.*"

/* Such as "the chart or values of Helm release logging/fluent-bit"; NULL if it bears no such mark.
 */
char *source_describe(const json_object *object);
