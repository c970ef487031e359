/* What an unquoted YAML scalar means to kubectl, which reads YAML 1.1: `on` is true, 010 is 8. */
#pragma once

#include "base/json/doc.h"

/* Null, a boolean, a number or a string. */
json_object *yaml_scalar_new(const char *plain);
