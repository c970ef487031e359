/* The annotations that say which of a DaemonSet's tolerations Holdfast added. */
#pragma once

#include "model/tolerations.h"

#define RULE_NAME "toleration" /* which is the value of UNDO_ANNOTATION, too */

/* Longer lists are not worked on, since that takes the square of their length. */
#define MOST_TOLERATIONS 500

/* On a workload, outside its template: the tolerations that Holdfast added, as a JSON list. */
#define ADDED_TOLERATIONS_ANNOTATION "holdfast.dev/added-tolerations"
#define ADDED_TOLERATIONS_PATH "/metadata/annotations/holdfast.dev~1added-tolerations"

/* Beside it: a JSON list of the lists that it held before, the newest first. Old revisions still
 * have those. */
#define WITHDRAWN_TOLERATIONS_ANNOTATION "holdfast.dev/withdrawn-tolerations"
#define MOST_WITHDRAWN 10 /* as many as a DaemonSet keeps revisions by default */

/* What the workload's annotation lists; NULL if it has none, or one that is no list of maps. */
json_object *note_read_new(const json_object *workload);

/* The workload's lists of withdrawn additions; NULL if it has none, or misshapen ones. */
json_object *note_withdrawn_new(const json_object *workload);

/* Whether `list` has these former additions whole and where Holdfast puts them, in place of the
 * `noted` ones. A rollback leaves it so. */
bool note_is_back(const json_object *list, const json_object *noted, const json_object *former);

/* The longest of the `withdrawn` lists that is back, or NULL. */
json_object *note_back_at(const json_object *list, const json_object *noted,
                          const json_object *withdrawn);

/* Holdfast's additions to the workload: those that are back, or else the noted ones. */
json_object *note_additions_new(const struct kind *kind, const json_object *workload);
