/* Resource quantities, which the API server rewrites: 0.5 comes back as 500m, 1024Mi as 1Gi. */
#pragma once

#include "base/json/doc.h"

bool quantity_equal(const json_object *a, const json_object *b);
