/* Finds the charts and kustomizations that read a named file, and were not named themselves. */
#pragma once

#include "audit/files/layout.h"
#include "audit/files/origin.h"

/* Adds their Chart.yaml or kustomization file to `files`, unless an `excluded` pattern matches it.
 */
void readers_add(struct origins *files, const struct layout *layout, const json_object *excluded);
