/* Makes a json-c tree from text that is known to be valid: what base/json/skim.h kept, or what
 * doc_print made. It takes half the time of json-c's parser, which has to check every byte. */
#pragma once

#include "base/json/doc.h"

/* The text ends in a NUL. NULL gives null. */
json_object *build_tree(const char *valid_text);
