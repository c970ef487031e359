/* Finds the files in a folder that may hold manifests. */
#pragma once

#include "audit/files/origin.h"

/* Adds the .yaml, .yml and .json files and the kustomizations in the model's operand, each like the
 * model: at any depth, in name order, but for hidden and excluded ones. A related file is added
 * only once. What cannot be read goes to the report. */
void folder_list(const struct origin *model, const json_object *excluded, struct origins *out,
                 struct report *report);
