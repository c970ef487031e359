/* Finds the files in a folder that may hold manifests. */
#pragma once

#include "audit/files/origin.h"

/* Whether one of the patterns matches the path, or a run of whole names in it. */
bool folder_excludes(const json_object *patterns, const char *path);

/* Adds its .yaml, .yml and .json files and its kustomizations, each like `model`: at any depth, in
 * name order, but for hidden and excluded ones. What cannot be read goes to the report. */
void folder_list(const char *path, const json_object *excluded, const struct origin *model,
                 struct origins *out, struct report *report);
