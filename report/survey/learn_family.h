/* The links of an owner's history, as those of a profile. */
#pragma once

#include "policy/subject.h"

/* Adds the subject's to a profile's list. `printed` finds the links that earlier owners gave. */
void learn_family_links(const struct subject *subject, const json_object *history,
                        json_object *links, json_object *printed);
