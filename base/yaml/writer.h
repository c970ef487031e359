/* Writes a tree as YAML that means the same to kubectl. */
#pragma once

#include "base/json/doc.h"

/* One document, with its leading "---". */
void yaml_append(struct text *out, const json_object *doc);
