#include "model/rbac.h"

#include <string.h>
#include <strings.h>

bool rbac_rule_writes(const json_object *rule)
{
    const json_object *verbs = doc_at(rule, "verbs");

    return doc_has_string(verbs, "*") || doc_has_string(verbs, "update") ||
           doc_has_string(verbs, "patch");
}

/* Files do not say how a kind's plural is spelt, but it changes at most the last letter. */
static bool is_plural_of(const char *resource, const char *kind)
{
    size_t size = strcspn(resource, "/");

    return !text_is_empty(kind) && size >= strlen(kind) && size <= strlen(kind) + 2 &&
           strncasecmp(resource, kind, strlen(kind) - 1) == 0;
}

const json_object *rbac_role_own_rules(const json_object *role)
{
    const char *name = object_name(role);
    bool is_for_people = doc_at(role, "aggregationRule") != NULL &&
                         (text_matches("*admin*", name) || text_matches("*edit*", name));

    return is_for_people ? NULL : doc_at(role, "rules");
}

bool rbac_role_operates(const json_object *role, const char *group, const char *kind)
{
    DOC_EACH_ITEM (rule, rbac_role_own_rules(role)) {
        DOC_EACH_ITEM (item, rbac_rule_writes(rule.value) &&
                                     doc_has_string(doc_at(rule.value, "apiGroups"), group)
                                 ? doc_at(rule.value, "resources")
                                 : NULL) {
            const char *resource = text_or(doc_string(item.value), "");

            if (resource[0] == '*' || is_plural_of(resource, kind)) {
                return true;
            }
        }
    }
    return false;
}

bool rbac_role_operates_any(const json_object *role)
{
    DOC_EACH_ITEM (rule, rbac_role_own_rules(role)) {
        DOC_EACH_ITEM (group,
                       rbac_rule_writes(rule.value) ? doc_at(rule.value, "apiGroups") : NULL) {
            if (api_group_is_custom(text_or(doc_string(group.value), ""))) {
                return true;
            }
        }
    }
    return false;
}

bool rbac_role_is_empty(const json_object *role)
{
    return doc_is_empty(doc_at(role, "rules")) && doc_is_empty(doc_at(role, "aggregationRule"));
}

struct service_account rbac_subject_account(const json_object *subject,
                                            const char *binding_namespace)
{
    return (struct service_account){text_or(doc_string_at(subject, "namespace"), binding_namespace),
                                    text_equal(doc_string_at(subject, "kind"), "ServiceAccount")
                                        ? doc_string_at(subject, "name")
                                        : NULL};
}

struct service_account rbac_workload_account(const struct kind *kind, const json_object *workload,
                                             const char *namespace)
{
    return (struct service_account){
        namespace,
        text_or(doc_string_at(kind_pod(kind, workload), "serviceAccountName"), "default")};
}

bool rbac_binding_has(const json_object *binding, const char *namespace,
                      struct service_account account)
{
    DOC_EACH_ITEM (subject, doc_at(binding, "subjects")) {
        struct service_account each = rbac_subject_account(subject.value, namespace);

        if (text_equal(each.name, account.name) && text_equal(each.namespace, account.namespace)) {
            return true;
        }
    }
    return false;
}
