/* Tolerations, and the catch-all: the one that matches every taint, for ever. */
#pragma once

#include "model/kind.h"
#include "model/node.h"

#define TOLERATIONS_PATH POD_SPEC_PATH "/tolerations"

/* On a namespace, for the admission plugin PodTolerationRestriction. */
#define TOLERATION_WHITELIST_ANNOTATION "scheduler.alpha.kubernetes.io/tolerationsWhitelist"

/* A NULL value makes the operator Exists. The key and the effect may be NULL too. */
json_object *toleration_new(const char *key, const char *value, const char *effect);

/* Whether its operator is Gt or Lt. */
bool toleration_compares(const json_object *toleration);

bool toleration_matches(const json_object *toleration, const struct taint *taint);
bool tolerations_match(const json_object *tolerations, const struct taint *taint); /* any */

/* Whether it has a time limit that holds for a DaemonSet's pod. */
bool toleration_is_timed(const json_object *toleration);

/* Whether `wide` tolerates all that `narrow` does, for as long. */
bool toleration_covers(const json_object *wide, const json_object *narrow);

/* The same for PodTolerationRestriction, to which an entry that compares covers only itself. */
bool toleration_whitelists(const json_object *entry, const json_object *toleration);

/* In any order. */
bool tolerations_are_same(const json_object *a, const json_object *b);

/* A new reference to `list` without one occurrence of each item of `removed`. It may be `list`
 * itself. */
json_object *tolerations_without(const json_object *list, const json_object *removed);

/* The same tolerations in the form in which fit_tolerates tries them fastest on many taints: a long
 * list becomes a map from each key to those that bear on it, with the keyless ones under "". */
json_object *tolerations_indexed_new(const json_object *list);

/* Of a list or of that form: those that may match a taint with this key, in their order. */
const json_object *tolerations_for_key(const json_object *tolerations, const char *key);

bool catch_all_is(const json_object *toleration);
bool catch_all_in(const json_object *tolerations);
json_object *catch_all_new(void);
