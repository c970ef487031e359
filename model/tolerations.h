/* Tolerations, and the catch-all: the one that matches every taint, for ever. */
#pragma once

#include "model/kind.h"
#include "model/node.h"

#define TOLERATIONS_PATH POD_SPEC_PATH "/tolerations"

/* Longer lists are not worked on, since that takes the square of their length. */
#define MOST_TOLERATIONS 500

/* On a workload, outside its template: the tolerations that Holdfast added, as a JSON list. */
#define ADDED_TOLERATIONS_ANNOTATION "holdfast.dev/added-tolerations"
#define ADDED_TOLERATIONS_PATH "/metadata/annotations/holdfast.dev~1added-tolerations"

/* Beside it: a JSON list of the lists that it held before, the newest first. Old revisions still
 * have those. */
#define WITHDRAWN_TOLERATIONS_ANNOTATION "holdfast.dev/withdrawn-tolerations"
#define MOST_WITHDRAWN 10 /* as many as a DaemonSet keeps revisions by default */

/* The value of UNDO_ANNOTATION that takes the additions out. */
#define UNDO_VALUE "toleration"

/* On a namespace, for the admission plugin PodTolerationRestriction. */
#define TOLERATION_WHITELIST_ANNOTATION "scheduler.alpha.kubernetes.io/tolerationsWhitelist"

/* A NULL value makes the operator Exists. The key and the effect may be NULL too. */
json_object *toleration_new(const char *key, const char *value, const char *effect);

/* Whether its operator is Gt or Lt. */
bool toleration_compares(const json_object *toleration);

bool toleration_matches(const json_object *toleration, const struct taint *taint);

/* Whether it has a time limit that holds for a DaemonSet's pod. */
bool toleration_is_timed(const json_object *toleration);

/* Whether `wide` tolerates all that `narrow` does, for as long. */
bool toleration_covers(const json_object *wide, const json_object *narrow);

/* The same for PodTolerationRestriction, to which an entry that compares covers only itself. */
bool toleration_whitelists(const json_object *entry, const json_object *toleration);

/* In any order. */
bool tolerations_are_same(const json_object *a, const json_object *b);

/* A new list: `list` without one occurrence of each item of `removed`. */
json_object *tolerations_without(const json_object *list, const json_object *removed);

/* What the workload's annotation lists; NULL if it has none, or one that is no list of maps. */
json_object *tolerations_noted_new(const json_object *workload);

/* The workload's lists of withdrawn additions; NULL if it has none, or misshapen ones. */
json_object *tolerations_withdrawn_new(const json_object *workload);

/* Whether `list` has these former additions whole and where Holdfast puts them, in place of the
 * `noted` ones. A rollback leaves it so. */
bool tolerations_are_back(const json_object *list, const json_object *noted,
                          const json_object *former);

/* The longest of the `withdrawn` lists that is back, or NULL. */
json_object *tolerations_back_at(const json_object *list, const json_object *noted,
                                 const json_object *withdrawn);

/* Holdfast's additions to the workload: those that are back, or else the noted ones. */
json_object *tolerations_added_new(const struct kind *kind, const json_object *workload);

bool catch_all_is(const json_object *toleration);
bool catch_all_in(const json_object *tolerations);
json_object *catch_all_new(void);
