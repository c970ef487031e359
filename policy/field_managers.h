/* Edits of managedFields, so that what Holdfast changes causes no conflict for the next server-side
 * apply by an object's real author, such as Helm 4. */
#pragma once

#include "model/object.h"

/* The field manager of the commands that an audit suggests. */
#define FIX_MANAGER "holdfast-fix"

/* A patch that shrinks the manager's entries to the one annotation that is ours. They stay for
 * their time, which dates the rollout. */
json_object *field_managers_disown_new(const json_object *object, const char *manager);

/* For a list that will hold more than its writer gave. Appends what takes it from each manager who
 * merely updated it. With the old object, those who had applied it get it back. */
void field_managers_hand_back(const json_object *object, const json_object *old,
                              const char *field_pointer, json_object *patch);

/* The manager that holds the field, if it is a tool that writes what a manifest says; or NULL. */
const char *field_managers_manifest_tool(const json_object *object, const char *field_pointer);
