/* Edits of managedFields, so that what Holdfast changes causes no conflict for the next server-side
 * apply by an object's real author, such as Helm 4. */
#pragma once

#include "model/kind.h"

/* The field managers of Holdfast's own writes, and of the commands that an audit suggests. */
#define OWN_MANAGER "holdfast"
#define FIX_MANAGER "holdfast-fix"

/* A patch that shrinks the manager's entries to the one annotation that is ours. They stay for
 * their time, which dates the rollout. It is empty if that is done already. */
json_object *field_managers_disown_new(const struct kind *kind, const json_object *object,
                                       const char *manager);

/* A field that will not be as its writer gave it. */
struct handed_field {
    struct kind_path pointer;
    bool is_unchanged; /* but for Holdfast's part, so those who had applied it get it back */
};

/* Appends what takes each from the managers who merely updated it. */
void field_managers_hand_back(const json_object *object, const json_object *old,
                              const struct handed_field *fields, size_t count, json_object *patch);

/* Appends what gives each entry the time that it had in the old object. */
void field_managers_keep_times(const json_object *object, const json_object *old,
                               json_object *patch);

/* Whether an entry holds the field. A NULL manager or operation stands for any. */
bool field_managers_hold(const json_object *object, const char *field_pointer, const char *manager,
                         const char *operation);
