#include "policy/index.h"

#include "policy/pods.h"
#include "policy/ties.h"

enum {
    MOST_FOUND = 200
};

void index_add(json_object *terms, char *owned_term)
{
    AUTO_FREE char *term = owned_term;

    if (!doc_has_string(terms, term)) {
        doc_append(terms, doc_string_new(term));
    }
}

char *index_owned_term_new(const json_object *typed, const char *name, const char *namespace)
{
    return text_format(OWNED_TERMS "%s/%s/%s/%s", object_api(typed).group,
                       text_or(doc_string_at(typed, "kind"), ""), text_or(namespace, ""),
                       text_or(name, ""));
}

char *index_runs_as_term_new(struct service_account account)
{
    return text_format("runs-as/%s/%s", text_or(account.namespace, ""), account.name);
}

char *index_writes_term_new(const char *group)
{
    return text_format("writes/%s", group);
}

char *index_binds_term_new(const char *kind, const char *namespace, const char *name)
{
    return text_format("binds/%s/%s", text_equal(kind, "Role") ? text_or(namespace, "-") : "",
                       text_or(name, ""));
}

static void add_rbac_terms(const json_object *object, json_object *terms)
{
    DOC_EACH_ITEM (rule, rbac_role_own_rules(object)) {
        DOC_EACH_ITEM (group,
                       rbac_rule_writes(rule.value) ? doc_at(rule.value, "apiGroups") : NULL) {
            if (api_group_is_custom(text_or(doc_string(group.value), ""))) {
                index_add(terms, index_writes_term_new(doc_string(group.value)));
            }
        }
    }
    DOC_EACH_ITEM (subject, doc_at(object, "subjects")) {
        if (rbac_subject_account(subject.value, object_namespace(object)).name != NULL) {
            index_add(terms, index_binds_term_new(doc_string_at(object, "roleRef", "kind"),
                                                  object_namespace(object),
                                                  doc_string_at(object, "roleRef", "name")));
            break;
        }
    }
}

static char *child_term_new(const json_object *typed, const char *name, const char *namespace)
{
    return text_format("child/%s/%s/%s", text_or(doc_string_at(typed, "kind"), ""),
                       text_or(namespace, ""), text_or(name, ""));
}

/* A StatefulSet names its claims TEMPLATE-NAME-ORDINAL, and mostly owns none. */
static char *claim_term_new(const char *namespace, const char *name, size_t size)
{
    return text_format("claim/%s/%.*s", text_or(namespace, ""), (int)size, name);
}

static void add_child_terms(const struct kind *kind, const json_object *object, json_object *terms)
{
    const json_object *owner = object_controller(object);
    const json_object *target = doc_at(object, "spec", "scaleTargetRef");
    const char *namespace = object_namespace(object);
    const char *name = object_name(object);
    const char *ordinal = strrchr(name, '-');

    if (object_is_custom(owner)) {
        index_add(terms, child_term_new(owner, doc_string_at(owner, "name"), NULL));
    }
    if (object_is_custom(owner) || (kind_of(owner) != NULL && !kind_is(kind, KIND_POD))) {
        index_add(terms, child_term_new(owner, doc_string_at(owner, "name"), namespace));
    }
    if (kind_is(kind, KIND_AUTOSCALER) &&
        kind_of_child_named(doc_string_at(target, "kind")) != NULL) {
        index_add(terms, child_term_new(target, doc_string_at(target, "name"), namespace));
    }
    if (kind_is(kind, KIND_CLAIM) && ordinal != NULL &&
        ordinal[1 + strspn(ordinal + 1, "0123456789")] == '\0') {
        index_add(terms, claim_term_new(namespace, name, (size_t)(ordinal - name)));
    }
}

json_object *index_terms_new(const void *config, const json_object *object)
{
    const struct kind *kind = kind_of(object);
    struct api_version api = object_api(object);
    const json_object *owner = object_controller(object);
    const char *namespace = object_namespace(object);
    json_object *terms = doc_array_new();

    if (owner != NULL &&
        (kind != NULL ? kind_is(kind, KIND_WORKLOAD) : api_group_is_custom(api.group))) {
        /* A reference does not say whether its owner has a namespace. */
        index_add(terms, index_owned_term_new(owner, doc_string_at(owner, "name"), NULL));
        index_add(terms, index_owned_term_new(owner, doc_string_at(owner, "name"), namespace));
    }
    if (kind != NULL && kind_is(kind, KIND_WORKLOAD)) {
        index_add(terms, index_runs_as_term_new(rbac_workload_account(kind, object, namespace)));
    } else if (kind != NULL) {
        add_rbac_terms(object, terms);
    } else if (api.group[0] == '\0' && text_equal(doc_string_at(object, "kind"), "Pod")) {
        AUTO_FREE char *workload = pods_workload_name_new(object);

        index_add(terms, pods_term_new(namespace, workload));
    }
    if (kind == NULL && kind_of_child(object) != NULL) {
        add_child_terms(kind_of_child(object), object, terms);
    }
    ties_add_terms(object, terms);
    for (const struct rule *const *rule = ((const struct config *)config)->rules; *rule != NULL;
         rule++) {
        if (kind != NULL && (*rule)->add_terms != NULL) {
            (*rule)->add_terms(config, kind, object, terms);
        }
    }
    return terms;
}

json_object *index_child_terms_new(const void *unused, const json_object *object)
{
    const json_object *owner = object_controller(object);
    json_object *terms = doc_array_new();

    (void)unused;
    if (object_is_custom(owner)) {
        index_add(terms, index_owned_term_new(owner, doc_string_at(owner, "name"),
                                              object_namespace(object)));
    }
    add_child_terms(kind_of_child(object), object, terms);
    ties_add_terms(object, terms);
    return terms;
}

json_object *index_find_new(struct lookup *lookup, unsigned traits, char *owned_term)
{
    AUTO_FREE char *term = owned_term;

    return lookup_list_new(
        lookup, &(struct list_query){.traits = traits, .term = term, .most = MOST_FOUND});
}

static json_object *owned_new(struct lookup *lookup, const json_object *owner,
                              const char *namespace, struct list_query query)
{
    AUTO_FREE char *term = index_owned_term_new(owner, object_name(owner), namespace);

    query.traits = KIND_WORKLOAD | KIND_OWNER;
    query.term = term;
    return lookup_list_new(lookup, &query);
}

json_object *index_owned_new(struct lookup *lookup, const json_object *owner, const char *namespace,
                             size_t most)
{
    return owned_new(lookup, owner, namespace, (struct list_query){.most = most});
}

json_object *index_all_owned_new(struct lookup *lookup, const json_object *owner,
                                 const char *namespace, size_t too_many)
{
    return owned_new(lookup, owner, namespace,
                     (struct list_query){.most = too_many, .needs_the_end = true});
}

/* False if they are unknown. */
static bool append_found(struct lookup *lookup, char *owned_term, size_t most, json_object *list)
{
    AUTO_FREE char *term = owned_term;
    AUTO_JSON json_object *found = lookup_list_new(
        lookup, &(struct list_query){.traits = KIND_CHILD, .term = term, .most = most});

    doc_append_all(list, found);
    return found != NULL;
}

json_object *index_children_new(struct lookup *lookup, const json_object *parent, size_t most)
{
    const char *namespace = object_namespace(parent);
    AUTO_JSON json_object *children = index_owned_new(lookup, parent, namespace, most);
    bool are_known = children != NULL &&
                     append_found(lookup, child_term_new(parent, object_name(parent), namespace),
                                  most, children);

    DOC_EACH_ITEM (
        template, kind_of(parent) != NULL ? doc_at(parent, "spec", "volumeClaimTemplates") : NULL) {
        AUTO_FREE char *name =
            text_format("%s-%s", object_name(template.value), object_name(parent));

        are_known = are_known && append_found(lookup, claim_term_new(namespace, name, strlen(name)),
                                              most, children);
    }
    return are_known ? STEAL(children) : NULL;
}
