/* The chart's values file, which holds a config under its key `config`. */
#pragma once

#include "base/json/doc.h"

/* Lends the config of a parsed file: that part of chart values, which may be NULL, or else the file
 * itself. */
bool chart_values_unwrap(const json_object *doc, const json_object **config, struct error *err);
