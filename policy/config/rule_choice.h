/* Narrows a config to the rules that a person asked for. */
#pragma once

#include "policy/config/config.h"

/* Each string of the list is a rule's name, or several with commas between them. NULL chooses all.
 */
bool rule_choice_apply(const json_object *names, struct config *config, struct error *err);
