#include "policy/rules/rbac/dependents.h"

#include "model/rbac.h"
#include "policy/operator.h"
#include "policy/owner.h"

enum {
    MOST_NAMESPACES = 5,
    MOST_NAMED = 5
};

static const struct shape binding_shape[] = {
    {"metadata", SHAPE({"namespace", NULL})}, {"subjects", NULL}, {"roleRef", NULL}, {0}};

static bool is_binding(const struct subject *subject)
{
    return text_ends_with(subject->kind->name, "Binding");
}

static bool binds_role(const void *filter, const json_object *binding)
{
    const struct subject *role = filter;

    return text_equal(doc_string_at(binding, "roleRef", "kind"), role->kind->name) &&
           text_equal(doc_string_at(binding, "roleRef", "name"), object_name(role->old));
}

static bool runs_as_one(const void *names, const json_object *workload)
{
    return !object_is_terminating(workload) &&
           doc_at(names, rbac_workload_account(kind_of(workload), workload, NULL).name) != NULL;
}

/* By namespace and name, those of the binding's ServiceAccounts that `kept` does not have. */
static void add_accounts(const json_object *binding, const json_object *kept, const char *namespace,
                         json_object *accounts)
{
    DOC_EACH_ITEM (each, doc_at(binding, "subjects")) {
        struct service_account account = rbac_subject_account(each.value, namespace);

        if (account.name != NULL && account.namespace != NULL &&
            !rbac_binding_has(kept, namespace, account)) {
            doc_set_bool(doc_ensure_object(accounts, account.namespace), account.name, true);
        }
    }
}

/* A ClusterRole's bindings in namespaces are too many to list while a write waits. */
static json_object *accounts_new(const struct subject *subject)
{
    struct list_query query = {{RBAC_GROUP, "v1",
                                subject->kind->namespaced ? "RoleBinding" : "ClusterRoleBinding",
                                .namespace = subject->namespace},
                               .accepts = binds_role,
                               .filter = subject,
                               .shape = binding_shape};
    AUTO_JSON json_object *accounts = doc_object_new();
    AUTO_JSON json_object *bindings = NULL;
    struct error ignored;

    if (is_binding(subject)) {
        add_accounts(subject->old, subject->object, subject->namespace, accounts);
    } else if (lookup_list(subject->lookup, &query, &bindings, &ignored) == LOOKUP_UNKNOWN) {
        return NULL;
    }
    DOC_EACH_ITEM (binding, bindings) {
        add_accounts(binding.value, NULL, subject->namespace, accounts);
    }
    return doc_count(accounts) <= MOST_NAMESPACES ? STEAL(accounts) : NULL;
}

json_object *dependents_new(const struct subject *subject)
{
    AUTO_JSON json_object *accounts = accounts_new(subject);
    AUTO_JSON json_object *dependents = accounts != NULL ? doc_array_new() : NULL;
    struct error ignored;

    DOC_EACH_MEMBER (namespace, accounts) {
        for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
            struct list_query query = {kind_key(kind, namespace.key, NULL), .accepts = runs_as_one,
                                       .filter = namespace.value,
                                       .shape = fields_of_audit(subject->config->fields, kind)};
            AUTO_JSON json_object *found = NULL;

            if (kind_is(kind, KIND_WORKLOAD) &&
                lookup_list(subject->lookup, &query, &found, &ignored) == LOOKUP_UNKNOWN &&
                !kind->is_optional) {
                return NULL;
            }
            doc_append_all(dependents, found);
        }
    }
    return STEAL(dependents);
}

/* Narrowing a role is what upgrades do, and programs delete roles all day. */
static bool takes_all(const struct subject *subject)
{
    if (subject->object == NULL) {
        return subject_is_persons_write(subject);
    }
    return is_binding(subject) ||
           (rbac_role_is_empty(subject->object) && !rbac_role_is_empty(subject->old));
}

static bool matters(const struct subject *subject, const json_object *workload)
{
    const json_object *owner = object_controller(workload);

    return (owner != NULL && owner_is_custom(subject->config, owner)) ||
           operator_is(subject->config, workload) ||
           operator_is_named_like_one(object_name(workload)) ||
           rbac_role_operates_any(subject->old);
}

void dependents_check(const struct subject *subject, struct findings *out)
{
    /* A denial has said it already. */
    bool is_told = findings_count(out, subject->rule, FINDING_VIOLATION) > 0;
    AUTO_JSON json_object *dependents =
        subject->old != NULL && !is_told && takes_all(subject) ? dependents_new(subject) : NULL;
    AUTO_TEXT_LIST struct text_list names = {.most = MOST_NAMED};

    DOC_EACH_ITEM (workload, dependents) {
        AUTO_FREE char *title = object_title_of(workload.value);

        if (matters(subject, workload.value)) {
            text_list_add(&names, "%s", title);
        }
    }
    if (names.count > 0 && is_binding(subject)) {
        findings_add(out, subject, FINDING_ADVICE, "/subjects", "%s would lose the rights of %s %s",
                     names.text.data,
                     text_or(doc_string_at(subject->old, "roleRef", "kind"), "role"),
                     text_or(doc_string_at(subject->old, "roleRef", "name"), ""));
    } else if (names.count > 0) {
        findings_add(out, subject, FINDING_ADVICE, "/rules", "%s would lose the rights %s",
                     names.text.data, finding_show(doc_at(subject->old, "rules")).text);
    }
}
