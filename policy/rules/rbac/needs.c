#include "policy/rules/rbac/needs.h"

#include <string.h>

#include "policy/index.h"
#include "policy/operator.h"
#include "policy/owner.h"
#include "policy/rules/rbac/authorship.h"
#include "policy/rules/rbac/managed.h"

#define ACCOUNT_PATH POD_SPEC_PATH "/serviceAccountName"

enum {
    MOST_INDEXED_SUBJECTS = 200
};

struct holder {
    const struct subject *subject;
    struct service_account account;
    const json_object *owner; /* the reference to a custom resource, or NULL */
    const json_object *bindings;
    struct findings *out;
};

static char *grants_term_new(struct service_account account)
{
    return text_format("grants/%s/%s", text_or(account.namespace, ""), account.name);
}

static char *empty_bindings_term_new(const char *namespace)
{
    return text_format("empty-bindings/%s", text_or(namespace, ""));
}

static char *owned_bindings_term_new(const json_object *reference, const char *namespace)
{
    AUTO_FREE char *owned =
        index_owned_term_new(reference, doc_string_at(reference, "name"), namespace);

    return text_format("binding-%s", owned);
}

void needs_add_terms(const struct config *config, const struct kind *kind,
                     const json_object *object, json_object *terms)
{
    const char *namespace = object_namespace(object);
    const json_object *subjects = doc_at(object, "subjects");
    bool is_binding = doc_at(object, "roleRef") != NULL;

    (void)config;
    for (size_t i = 0; is_binding && i < doc_count(subjects) && i < MOST_INDEXED_SUBJECTS; i++) {
        struct service_account account = rbac_subject_account(doc_item(subjects, i), namespace);

        if (account.name != NULL) {
            index_add(terms, grants_term_new(account));
        }
        if (account.name != NULL && object_controller(object) != NULL) {
            index_add(terms, owned_bindings_term_new(object_controller(object), namespace));
        }
    }
    if (is_binding && doc_is_empty(subjects)) {
        index_add(terms, empty_bindings_term_new(namespace));
    }
    /* What has a term is kept at hand. */
    if (!is_binding && kind_is(kind, KIND_RBAC) && rbac_role_is_empty(object)) {
        index_add(terms, text_copy("empty-roles"));
    }
}

/* One that is neither empty nor an operator's may come as an empty map. */
static enum lookup_status read_role(const struct subject *subject, const json_object *binding,
                                    json_object **out)
{
    const char *kind = text_or(doc_string_at(binding, "roleRef", "kind"), "");
    struct object_key key = {RBAC_GROUP, "v1", kind,
                             text_equal(kind, "Role") ? object_namespace(binding) : NULL,
                             .name = text_or(doc_string_at(binding, "roleRef", "name"), "")};
    struct error ignored;

    return kind_find(RBAC_GROUP, kind) != NULL
               ? lookup_get(subject->lookup, &(struct object_query){.key = key}, out, &ignored)
               : LOOKUP_UNKNOWN;
}

static void report(const struct holder *holder, const json_object *binding, const char *problem,
                   const char *remedy)
{
    struct finding *finding =
        findings_add(holder->out, holder->subject, FINDING_VIOLATION, ACCOUNT_PATH,
                     "it runs as ServiceAccount %s, %s", holder->account.name, problem);

    finding_set_remedy(finding, "%s", remedy);
    finding_set_values(finding, doc_at(binding, "metadata", "name"),
                       doc_at(binding, "roleRef", "name"));
    finding->severity = subject_has_pods(holder->subject) ? SEVERITY_HIGH : SEVERITY_LOW;
    finding->basis = BASIS_INFERRED;
}

/* Returns whether the role is an operator's. */
static bool check_role(const struct holder *holder, const json_object *binding)
{
    const char *name = text_or(doc_string_at(binding, "roleRef", "name"), "");
    AUTO_JSON json_object *role = NULL;
    enum lookup_status status = read_role(holder->subject, binding, &role);
    AUTO_FREE char *manager = role != NULL ? managed_by(holder->subject->config, role) : NULL;
    /* Manifests bind to roles that only some platforms have. An edit by hand is its role's finding.
     */
    bool is_missing = status == LOOKUP_ABSENT && !text_starts_with(name, "system:");
    bool is_empty =
        !doc_is_empty(role) && rbac_role_is_empty(role) &&
        !object_ignores(role, holder->subject->config->rules[holder->subject->rule]->name) &&
        !(manager != NULL && authorship_by_hand(role, "rules") != NULL);

    if (is_missing || is_empty) {
        AUTO_FREE char *title = object_title_of(binding);
        AUTO_FREE char *problem = text_format("but %s gives that the %s %s, which %s", title,
                                              doc_string_at(binding, "roleRef", "kind"), name,
                                              is_missing ? "does not exist" : "has no rules");

        report(holder, binding, problem, "restore the role from its source, or delete the binding");
    }
    return rbac_role_operates_any(role) || operator_is_named_like_one(name);
}

static bool has_role_of(const struct holder *holder, const json_object *binding)
{
    DOC_EACH_ITEM (own, holder->bindings) {
        if (doc_equal(doc_at(own.value, "roleRef", "name"), doc_at(binding, "roleRef", "name"))) {
            return true;
        }
    }
    return false;
}

static bool is_named_after(const char *name, const char *stem)
{
    return text_starts_with(name, stem) && strchr("-:", name[strlen(stem)]) != NULL;
}

/* A binding with no subjects no longer says whose it was, but its name or its owner does. */
static bool was_its_own(const struct holder *holder, const json_object *binding)
{
    const char *name = object_name(binding);
    const char *workload = object_name(holder->subject->object);
    const char *suffix = strstr(workload, "-controller-manager");
    AUTO_FREE char *project = text_format(
        "%.*s", (int)(suffix != NULL ? (size_t)(suffix - workload) : strlen(workload)), workload);

    if (text_equal(holder->account.name, "default")) {
        return false;
    }
    if (object_controller(binding) != NULL && holder->owner != NULL) {
        return managed_has_owner(binding, holder->owner) &&
               (is_named_after(name, holder->account.name) || is_named_after(name, workload) ||
                doc_is_empty(holder->bindings));
    }
    return is_named_after(name, holder->account.name) || is_named_after(name, project);
}

static void check_empty_bindings(const struct holder *holder, const char *namespace)
{
    const struct subject *subject = holder->subject;
    AUTO_JSON json_object *bindings =
        index_find_new(subject->lookup, KIND_RBAC, empty_bindings_term_new(namespace));

    DOC_EACH_ITEM (binding, bindings) {
        if (was_its_own(holder, binding.value) && !has_role_of(holder, binding.value) &&
            !object_ignores(binding.value, subject->config->rules[subject->rule]->name)) {
            AUTO_FREE char *title = object_title_of(binding.value);
            AUTO_FREE char *problem =
                text_format("but %s, which seems to be for it, has no subjects", title);

            report(holder, binding.value, problem,
                   "restore the binding from its source, or delete it");
        }
    }
}

/* Its owner's other accounts may be for jobs, so only one that is named after it counts. */
static void check_left_behind(const struct holder *holder)
{
    const struct subject *subject = holder->subject;
    AUTO_JSON json_object *bindings = index_find_new(
        subject->lookup, KIND_RBAC, owned_bindings_term_new(holder->owner, subject->namespace));

    DOC_EACH_ITEM (binding, bindings) {
        struct service_account former = rbac_subject_account(
            doc_item(doc_at(binding.value, "subjects"), 0), subject->namespace);
        AUTO_JSON json_object *users =
            text_equal(former.name, object_name(subject->object))
                ? index_find_new(subject->lookup, KIND_WORKLOAD, index_runs_as_term_new(former))
                : NULL;

        if (users != NULL && doc_is_empty(users)) {
            AUTO_FREE char *title = object_title_of(binding.value);
            AUTO_FREE char *problem = text_format(
                "which has no binding, while its owner's %s is still for %s", title, former.name);

            report(holder, binding.value, problem, "bind the same role to the new ServiceAccount");
        }
    }
}

void needs_check(const struct subject *subject, struct findings *out)
{
    AUTO_OWNER struct owner owner = owner_identify(subject);
    struct service_account account =
        rbac_workload_account(subject->kind, subject->object, subject->namespace);
    AUTO_JSON json_object *bindings =
        index_find_new(subject->lookup, KIND_RBAC, grants_term_new(account));
    AUTO_FINDINGS struct findings found = {0};
    struct holder holder = {subject, account, owner.reference, bindings, &found};
    bool matters = owner.reference != NULL || operator_is(subject->config, subject->object) ||
                   operator_is_named_like_one(object_name(subject->object));

    DOC_EACH_ITEM (binding, bindings) {
        matters |= check_role(&holder, binding.value);
    }
    if (bindings == NULL || !matters) {
        return;
    }
    check_empty_bindings(&holder, NULL);
    if (subject->namespace != NULL) {
        check_empty_bindings(&holder, subject->namespace);
    }
    if (owner.reference != NULL && doc_is_empty(bindings)) {
        check_left_behind(&holder);
    }
    findings_move(out, &found);
}
