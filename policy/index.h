/* Finds objects by what they refer to, as client-go's indexers do. The store files each object
 * under its terms. These are the ones that several rules ask for; a rule may add its own. */
#pragma once

#include "model/rbac.h"
#include "policy/config/config.h"

#define TERM_OF_NONE "none"  /* asks only whether a kind of child can be listed */
#define OWNED_TERMS "owned/" /* and then the key of an owner */

/* For a store, whose context is the config. The object has its apiVersion and kind. */
json_object *index_terms_new(const void *config, const json_object *object);

/* For a store of child_kinds alone. One that can be nobody's child has none. */
json_object *index_child_terms_new(const void *unused, const json_object *object);

/* Adds a term, unless the list has it. */
void index_add(json_object *terms, char *owned_term);

/* A new list of up to 200 objects of kinds with one of these traits, or NULL if that is unknown. */
json_object *index_find_new(struct lookup *lookup, unsigned traits, char *owned_term);

/* The workloads and custom resources that an owner controls, up to `most`, or NULL. `namespace` is
 * theirs, or NULL for all. */
json_object *index_owned_new(struct lookup *lookup, const json_object *owner, const char *namespace,
                             size_t most);

/* The same for one to whom a part is of no use: with that many, it may give NULL and read none. */
json_object *index_all_owned_new(struct lookup *lookup, const json_object *owner,
                                 const char *namespace, size_t too_many);

/* As index_owned_new, with its children of every kind, or with those of a workload: its claims, the
 * autoscalers that drive it, and what it owns but for its pods. */
json_object *index_children_new(struct lookup *lookup, const json_object *parent, size_t most);

/* The terms of: what is controlled by the owner that has this type and name;
 * the workloads that run as an account; the roles that write a custom API group;
 * and the bindings of a role to ServiceAccounts. */
char *index_owned_term_new(const json_object *typed, const char *name, const char *namespace);
char *index_runs_as_term_new(struct service_account account);
char *index_writes_term_new(const char *group);
char *index_binds_term_new(const char *kind, const char *namespace, const char *name);
