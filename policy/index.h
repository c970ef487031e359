/* Finds objects by what they refer to, as client-go's indexers do. Whatever keeps objects files
 * each under its terms, and answers lookups of the topic LOOKUP_INDEX from that. */
#pragma once

#include "model/kind.h"
#include "model/lookup.h"
#include "model/rbac.h"

/* Appends the terms of an object that has its apiVersion and kind, each with a newline. */
void index_append_terms(const json_object *object, struct text *out);

/* The key under which a term is looked up, and its changes are reported. Borrows the term. */
struct lookup_key index_key(const char *term);

/* The workloads and custom resources that an owner controls, up to `most`. `namespace` is theirs,
 * or NULL for all. The result is a new list, or NULL if it is unknown. */
json_object *index_owned_new(const struct lookup *lookup, const json_object *owner,
                             const char *namespace, size_t most);

/* These four return a new list too, or NULL. */
json_object *index_roles_writing_new(const struct lookup *lookup, const char *group);
json_object *index_bindings_of_role_new(const struct lookup *lookup, const json_object *role);
json_object *index_bindings_of_account_new(const struct lookup *lookup,
                                           struct service_account account);
json_object *index_workloads_of_account_new(const struct lookup *lookup,
                                            struct service_account account);

/* The bindings with no subjects in a namespace, or with NULL the cluster's own. */
json_object *index_empty_bindings_new(const struct lookup *lookup, const char *namespace);

/* The bindings in a namespace that the owner in this reference controls. */
json_object *index_owned_bindings_new(const struct lookup *lookup, const json_object *reference,
                                      const char *namespace);

/* The term of the pods of the workloads with that name. */
char *index_pods_term_new(const char *namespace, const char *workload);
