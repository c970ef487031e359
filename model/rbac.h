/* What roles and bindings say. */
#pragma once

#include "model/kind.h"

/* What the functions below read of a role or a binding. */
#define RBAC_FIELDS "/rules", "/aggregationRule", "/subjects", "/roleRef"

/* Whether one of a role's rules lets its holder change what exists. */
bool rbac_rule_writes(const json_object *rule);

/* Its rules; or NULL for one such as "edit", into which every operator aggregates its kinds. */
const json_object *rbac_role_own_rules(const json_object *role);

/* Whether its own rules name the group, and let its holder change that kind or its status. */
bool rbac_role_operates(const json_object *role, const char *group, const char *kind);

/* The same for any custom resource. */
bool rbac_role_operates_any(const json_object *role);

bool rbac_role_is_empty(const json_object *role);

struct service_account {
    const char *namespace;
    const char *name; /* NULL for a subject that is none */
};

struct service_account rbac_subject_account(const json_object *subject,
                                            const char *binding_namespace);
struct service_account rbac_workload_account(const struct kind *kind, const json_object *workload,
                                             const char *namespace);
bool rbac_binding_has(const json_object *binding, const char *namespace,
                      struct service_account account);
