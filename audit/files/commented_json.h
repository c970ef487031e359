/* JSON with comments, such as a tsconfig.json. */
#pragma once

#include "base/json/doc.h"

#define COMMENTED_JSON_LIMIT MIB

/* NULL unless the text is one JSON value with a comment, within the limit. `line` gets the first
 * comment's. */
json_object *commented_json_parse(const struct text *text, size_t *line);
