#include "policy/index.h"

#include <string.h>

#include "policy/pods.h"

enum {
    MOST_FOUND = 200
};

static void append_term(struct text *out, char *owned_term)
{
    AUTO_FREE char *term = owned_term;
    AUTO_FREE char *line = text_format("\n%s\n", term);

    /* An RBAC name may hold anything, and a role may name a group twice. */
    if (strchr(term, '\n') == NULL && !text_starts_with(out->data, line + 1) &&
        strstr(text_string(out), line) == NULL) {
        text_append(out, line + 1);
    }
}

/* `typed` is the owner, or a reference to it. */
static char *owned_term_new(const json_object *typed, const char *name, const char *namespace)
{
    return text_format(
        "owned/%s/%s/%s/%s", api_version_split(doc_string_at(typed, "apiVersion")).group,
        text_or(doc_string_at(typed, "kind"), ""), text_or(namespace, ""), text_or(name, ""));
}

char *index_pods_term_new(const char *namespace, const char *workload)
{
    return text_format("pods/%s/%s", text_or(namespace, ""), text_or(workload, ""));
}

static char *account_term_new(const char *relation, struct service_account account)
{
    return text_format("%s/%s/%s", relation, text_or(account.namespace, ""), account.name);
}

static char *binds_term_new(const char *kind, const char *namespace, const char *name)
{
    return text_format("binds/%s/%s", text_equal(kind, "Role") ? text_or(namespace, "-") : "",
                       text_or(name, ""));
}

static char *owned_binding_term_new(const json_object *reference, const char *namespace)
{
    AUTO_FREE char *owned = owned_term_new(reference, doc_string_at(reference, "name"), namespace);

    return text_format("binding-%s", owned);
}

static void append_role_terms(const json_object *role, struct text *out)
{
    DOC_EACH_ITEM (rule, rbac_role_own_rules(role)) {
        DOC_EACH_ITEM (group,
                       rbac_rule_writes(rule.value) ? doc_at(rule.value, "apiGroups") : NULL) {
            if (api_group_is_custom(text_or(doc_string(group.value), ""))) {
                append_term(out, text_format("writes/%s", doc_string(group.value)));
            }
        }
    }
    /* What has a term is kept at hand. */
    if (rbac_role_is_empty(role)) {
        append_term(out, text_copy("empty-roles"));
    }
}

static void append_binding_terms(const json_object *binding, struct text *out)
{
    const char *namespace = object_namespace(binding);
    const json_object *subjects = doc_at(binding, "subjects");

    for (size_t i = 0; i < doc_count(subjects) && i < MOST_FOUND; i++) {
        struct service_account account = rbac_subject_account(doc_item(subjects, i), namespace);

        if (account.name != NULL) {
            append_term(out, account_term_new("grants", account));
        }
    }
    if (out->size > 0) {
        append_term(out, binds_term_new(doc_string_at(binding, "roleRef", "kind"), namespace,
                                        doc_string_at(binding, "roleRef", "name")));
    }
    if (out->size > 0 && object_controller(binding) != NULL) {
        append_term(out, owned_binding_term_new(object_controller(binding), namespace));
    }
    if (doc_is_empty(subjects)) {
        append_term(out, text_format("empty-bindings/%s", text_or(namespace, "")));
    }
}

void index_append_terms(const json_object *object, struct text *out)
{
    const struct kind *kind = kind_of(object);
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    const json_object *owner = object_controller(object);
    const char *namespace = object_namespace(object);

    if (owner != NULL &&
        (kind != NULL ? kind_is(kind, KIND_WORKLOAD) : api_group_is_custom(api.group))) {
        /* A reference does not say whether its owner has a namespace. */
        append_term(out, owned_term_new(owner, doc_string_at(owner, "name"), NULL));
        if (namespace != NULL) {
            append_term(out, owned_term_new(owner, doc_string_at(owner, "name"), namespace));
        }
    }
    if (kind != NULL && kind_is(kind, KIND_WORKLOAD)) {
        append_term(out, account_term_new("runs-as", rbac_workload_account(object, namespace)));
    } else if (kind != NULL) {
        (doc_at(object, "roleRef") != NULL ? append_binding_terms : append_role_terms)(object, out);
    }
    if (api.group[0] == '\0' && text_equal(doc_string_at(object, "kind"), "Pod")) {
        AUTO_FREE char *workload = pods_workload_name_new(object);

        append_term(out, index_pods_term_new(namespace, workload));
    }
}

struct lookup_key index_key(const char *term)
{
    return (struct lookup_key){LOOKUP_OWN_GROUP, .kind = "Index", .name = term,
                               .topic = LOOKUP_INDEX};
}

static json_object *find_new(const struct lookup *lookup, char *owned_term, unsigned traits,
                             size_t most)
{
    AUTO_FREE char *term = owned_term;
    struct lookup_key key = index_key(term);
    json_object *found = NULL;
    struct error ignored;

    key.kinds = traits;
    key.most = most;
    return lookup_get(lookup, &key, &found, &ignored) == LOOKUP_FOUND ? found : NULL;
}

json_object *index_owned_new(const struct lookup *lookup, const json_object *owner,
                             const char *namespace, size_t most)
{
    return find_new(lookup, owned_term_new(owner, object_name(owner), namespace),
                    KIND_WORKLOAD | KIND_OWNER, most);
}

json_object *index_roles_writing_new(const struct lookup *lookup, const char *group)
{
    return find_new(lookup, text_format("writes/%s", group), KIND_RBAC, MOST_FOUND);
}

json_object *index_bindings_of_role_new(const struct lookup *lookup, const json_object *role)
{
    return find_new(
        lookup,
        binds_term_new(doc_string_at(role, "kind"), object_namespace(role), object_name(role)),
        KIND_RBAC, MOST_FOUND);
}

json_object *index_bindings_of_account_new(const struct lookup *lookup,
                                           struct service_account account)
{
    return find_new(lookup, account_term_new("grants", account), KIND_RBAC, MOST_FOUND);
}

json_object *index_workloads_of_account_new(const struct lookup *lookup,
                                            struct service_account account)
{
    return find_new(lookup, account_term_new("runs-as", account), KIND_WORKLOAD, MOST_FOUND);
}

json_object *index_empty_bindings_new(const struct lookup *lookup, const char *namespace)
{
    return find_new(lookup, text_format("empty-bindings/%s", text_or(namespace, "")), KIND_RBAC,
                    MOST_FOUND);
}

json_object *index_owned_bindings_new(const struct lookup *lookup, const json_object *reference,
                                      const char *namespace)
{
    return find_new(lookup, owned_binding_term_new(reference, namespace), KIND_RBAC, MOST_FOUND);
}
