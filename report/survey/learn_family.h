/* The links of an owner's history, as those of a profile. */
#pragma once

#include "policy/subject.h"

/* Adds the subject's to a profile's list. `printed` finds the links that earlier owners gave. */
void learn_family_links(const struct subject *subject, const json_object *history,
                        json_object *links, json_object *printed);

/* Adds a link that another cluster has in `its_printed`. False for any other link. */
bool learn_family_merge(const char *owner_kind_name, const json_object *link,
                        const json_object *its_printed, json_object *links, json_object *printed);
