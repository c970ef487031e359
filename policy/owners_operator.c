#include "policy/owners_operator.h"

#include "base/clock.h"
#include "base/words.h"
#include "policy/index.h"
#include "policy/operator.h"

#define DEPLOYMENT "Deployment"

/* "redis" for redis-operator, for redis-operator-controller-manager and for a RedisCluster. */
static char *term_new(const char *name)
{
    struct words words = words_of(name);
    struct text term = {0};

    text_append(&term, "operator-named/");
    words_append(
        &words,
        ~words_among(&words, DOC_PATH("operator", "controller", "manager", "cluster", "config")),
        &term);
    return text_steal(&term);
}

char *owners_operator_term_new(const json_object *deployment)
{
    return text_equal(doc_string_at(deployment, "kind"), DEPLOYMENT) &&
                   operator_is_named_like_one(object_name(deployment))
               ? term_new(object_name(deployment))
               : NULL;
}

/* By name, since its status matters, and an index does not tell of that. */
void owners_operator_add(const struct subject *subject, const json_object *indexed,
                         json_object *operators)
{
    struct object_query query = {
        .key = {"apps", "v1", DEPLOYMENT, object_namespace(indexed), object_name(indexed)}};
    AUTO_FREE char *key = key_print(&query.key);
    json_object *deployment = lookup_get_new(subject->lookup, &query);

    if (deployment != NULL) {
        doc_set(operators, key, deployment);
    }
}

/* Takes the term. */
static void add_all(const struct subject *subject, const json_object *owner, char *owned_term,
                    json_object *operators)
{
    AUTO_JSON json_object *workloads = index_find_new(subject->lookup, KIND_WORKLOAD, owned_term);

    DOC_EACH_ITEM (workload, workloads) {
        /* What an operator runs may write the status of its owner too. */
        if (text_equal(doc_string_at(workload.value, "kind"), DEPLOYMENT) &&
            !doc_equal(doc_at(object_controller(workload.value), "kind"), doc_at(owner, "kind"))) {
            owners_operator_add(subject, workload.value, operators);
        }
    }
}

static void add_holders(const struct subject *subject, const json_object *owner,
                        const json_object *binding, json_object *operators)
{
    const char *scope = text_or(object_namespace(binding), subject->namespace);

    DOC_EACH_ITEM (each,
                   text_equal(scope, subject->namespace) ? doc_at(binding, "subjects") : NULL) {
        struct service_account account = rbac_subject_account(each.value, scope);

        if (account.name != NULL) {
            add_all(subject, owner, index_runs_as_term_new(account), operators);
        }
    }
}

void owners_operator_add_by_rights(const struct subject *subject, const json_object *owner,
                                   json_object *operators)
{
    struct api_version api = object_api(owner);
    AUTO_JSON json_object *roles =
        index_find_new(subject->lookup, KIND_RBAC, index_writes_term_new(api.group));

    DOC_EACH_ITEM (role, roles) {
        AUTO_JSON json_object *bindings =
            rbac_role_operates(role.value, api.group, doc_string_at(owner, "kind"))
                ? index_find_new(subject->lookup, KIND_RBAC,
                                 index_binds_term_new(doc_string_at(role.value, "kind"),
                                                      object_namespace(role.value),
                                                      object_name(role.value)))
                : NULL;

        DOC_EACH_ITEM (binding, bindings) {
            add_holders(subject, owner, binding.value, operators);
        }
    }
}

static bool is_down(const json_object *deployment)
{
    const json_object *replicas = doc_at(deployment, "spec", "replicas");

    return (replicas != NULL && doc_int(replicas) == 0) ||
           (doc_at(deployment, "status", "observedGeneration") != NULL &&
            doc_int_at(deployment, "status", "availableReplicas") == 0);
}

/* A cluster may have a namesake, so there it must also be near the owner, or write its status. */
static void add_by_name(const struct subject *subject, const json_object *owner,
                        json_object *operators)
{
    struct api_version api = object_api(owner);
    AUTO_JSON json_object *named = doc_object_new();

    api.group[strcspn(api.group, ".")] = '\0';
    add_all(subject, owner, term_new(doc_string_at(owner, "kind")), named);
    add_all(subject, owner, term_new(api.group), named);
    DOC_EACH_MEMBER (each, named) {
        bool is_it = subject->lookup->is_offline ||
                     text_equal(object_namespace(each.value), subject->namespace);

        DOC_EACH_ITEM (entry, doc_at(owner, "metadata", "managedFields")) {
            is_it |= text_equal(doc_string_at(entry.value, "manager"), object_name(each.value));
        }
        if (is_it) {
            doc_set(operators, each.key, doc_share(each.value));
        }
    }
}

json_object *owners_operators_new(const struct subject *subject, const json_object *owner)
{
    json_object *operators = doc_object_new();
    AUTO_JSON json_object *entitled = doc_object_new();

    owners_operator_add_by_rights(subject, owner, entitled);
    /* A dashboard may have the same rights. It may be the operator if it runs, and is no loss if
     * not. */
    DOC_EACH_MEMBER (each, entitled) {
        if (operator_is(subject->config, each.value) ||
            operator_is_named_like_one(object_name(each.value)) ||
            text_ends_with(object_name(each.value), "controller")) {
            doc_set(operators, each.key, doc_share(each.value));
        }
    }
    if (doc_is_empty(operators)) {
        add_by_name(subject, owner, operators);
    }
    DOC_EACH_MEMBER (each, entitled) {
        if (!is_down(each.value) &&
            (doc_is_empty(operators) || owners_operator_down(operators) == NULL)) {
            doc_set(operators, each.key, doc_share(each.value));
        }
    }
    return operators;
}

const json_object *owners_operator_down(const json_object *operators)
{
    const json_object *first = NULL;

    DOC_EACH_MEMBER (each, operators) {
        if (!is_down(each.value)) {
            return NULL;
        }
        first = first != NULL ? first : each.value;
    }
    return first;
}

const char *owners_operator_ailment(const json_object *deployment)
{
    return doc_int_at(deployment, "spec", "replicas") == 0 ? "is scaled to 0 replicas"
                                                           : "has no ready pod";
}

time_t owners_operator_down_since(const json_object *deployment)
{
    time_t since = 0;

    if (doc_int_at(deployment, "spec", "replicas") > 0) {
        clock_parse(doc_string_at(object_condition(deployment, "Available"), "lastTransitionTime"),
                    &since);
    }
    return since;
}
