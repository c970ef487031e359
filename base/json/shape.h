/* Makes a shape for base/json/skim.h from a list of paths, so that lists can be joined. */
#pragma once

#include "base/json/skim.h"

/* A path is a JSON pointer that passes through lists without an index. A key may end in *. A last
 * key that starts with ! leaves that member out, unless another path names it in the same words.
 * `paths` is a list of strings. */
struct shape *shape_new(const json_object *paths);
void shape_free(const struct shape *shape);
