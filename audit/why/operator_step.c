#include "audit/why/operator_step.h"

#include <ctype.h>
#include <inttypes.h>

#include "audit/why/placing.h"
#include "base/clock.h"
#include "kube/access.h"
#include "model/rbac.h"
#include "policy/owners_operator.h"
#include "policy/pods.h"

enum {
    FEW_DEPLOYMENTS = 100
};

static const struct object_key deployments = {"apps", "v1", .kind = "Deployment"};

static void add_named(struct inquiry *inquiry, const char *stem, const char *suffix,
                      json_object *operators)
{
    AUTO_FREE char *name = text_format("%.*s%s", (int)strcspn(stem, "."), stem, suffix);

    for (char *at = name; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    AUTO_JSON json_object *found = inquiry_find_new(inquiry, deployments, "/metadata/name", name);
    DOC_EACH_ITEM (deployment, found) {
        AUTO_FREE char *key = key_print_of(deployment.value);

        doc_set(operators, key, doc_share(deployment.value));
    }
}

/* The API server answers for one name at once, however many there are. */
static json_object *by_usual_names_new(struct inquiry *inquiry, const json_object *owner)
{
    json_object *operators = doc_object_new();

    DOC_EACH_ITEM (entry, doc_at(owner, "metadata", "managedFields")) {
        if (text_equal(doc_string_at(entry.value, "subresource"), "status") &&
            text_ends_with(doc_string_at(entry.value, "manager"), "-operator")) {
            add_named(inquiry, doc_string_at(entry.value, "manager"), "", operators);
        }
    }
    for (const char *const *stem =
             DOC_PATH(doc_string_at(owner, "kind"), doc_string_at(owner, "apiVersion"));
         *stem != NULL && doc_is_empty(operators); stem++) {
        add_named(inquiry, *stem, "-operator", operators);
    }
    return operators;
}

static bool is_cluster_small(struct inquiry *inquiry)
{
    AUTO_JSON json_object *some = lookup_list_new(
        &inquiry->lookup,
        &(struct list_query){deployments, .shape = SHAPE({"kind", NULL}), .most = FEW_DEPLOYMENTS});

    return doc_count(some) < FEW_DEPLOYMENTS;
}

/* True too if the API server does not say. */
static bool may_watch(struct inquiry *inquiry, const struct subject *owner,
                      const json_object *deployment)
{
    const struct cluster_audit *audit = inquiry->audit;
    struct service_account account =
        rbac_workload_account(kind_of(deployment), deployment, object_namespace(deployment));
    struct api_version api;
    struct object_key key = key_of_object(owner->object, &api);
    bool may = true;
    struct error why;

    key.name = NULL;
    if (audit->client != NULL &&
        !access_ask(audit->client, account.namespace, account.name, "watch", &key,
                    clock_now_ms() + audit->timeout_ms, &may, &why)) {
        steps_note_unchecked(&inquiry->explanation, "the operator's rights, since %s", why.message);
    }
    return may;
}

/* NULL if it was not looked for. */
static json_object *operators_new(struct inquiry *inquiry, const struct subject *subject,
                                  bool is_suspect)
{
    AUTO_JSON json_object *named =
        inquiry->audit->client != NULL ? by_usual_names_new(inquiry, subject->object) : NULL;
    /* One that is down or has no rights may be a namesake, or left over from an earlier install. */
    bool is_sure = !doc_is_empty(named) && owners_operator_down(named) == NULL;

    DOC_EACH_MEMBER (each, named) {
        is_sure = is_sure && may_watch(inquiry, subject, each.value);
    }

    if (inquiry->listings.is_narrow &&
        (is_sure || (!is_suspect && doc_is_empty(named) && !is_cluster_small(inquiry)))) {
        return is_sure ? STEAL(named) : NULL;
    }
    inquiry->listings.is_narrow = false;
    AUTO_JSON json_object *operators = owners_operators_new(subject, subject->object);
    return doc_is_empty(operators) && named != NULL ? STEAL(named) : STEAL(operators);
}

/* The API server knows best, and in files the rule `rbac` can tell. */
static void check_rights(struct inquiry *inquiry, const struct subject *subject,
                         const struct judgement *own, json_object *step)
{
    size_t rbac = config_find_rule(subject->config, "rbac");

    ARRAY_EACH (finding, own->findings.items, own->findings.count) {
        if (finding->rule == rbac && finding->result == FINDING_VIOLATION) {
            steps_fault(step, CAUSE_OPERATOR, finding->remedy, "it has lost its role: %s",
                        finding->problem);
            return;
        }
    }
    if (!may_watch(inquiry, subject, own->object)) {
        steps_fault(step, CAUSE_OPERATOR, "restore its role and binding from their source",
                    "it has lost its role: its ServiceAccount may not watch %s resources",
                    doc_string_at(subject->object, "kind"));
    }
}

static void check_running(struct inquiry *inquiry, const struct judgement *own, json_object *step)
{
    const json_object *deployment = own->object;
    bool is_scaled_down = doc_int_at(deployment, "spec", "replicas") == 0;
    AUTO_JSON json_object *pods = NULL;
    AUTO_FREE char *mend =
        report_command_new(inquiry->audit->kubectl,
                           is_scaled_down ? "scale --replicas=1" : "describe", deployment, "");

    steps_fault(step, CAUSE_OPERATOR, mend, "it %s, so no edit is carried out",
                owners_operator_ailment(deployment));
    if (!is_scaled_down) {
        pods_lookup(&inquiry->lookup, deployment, object_namespace(deployment), AGE_RECENT, &pods,
                    &(struct error){0});
        placing_explain_all(&(struct placing){inquiry, &own->subject, pods, .step = step});
    }
}

/* Of several, the likeliest is one that runs, and then one in the owner's namespace. */
static const json_object *choose(const json_object *operators, const char *namespace)
{
    const json_object *best = NULL;
    int best_score = -1;

    DOC_EACH_MEMBER (each, operators) {
        int score = 2 * (doc_int_at(each.value, "status", "availableReplicas") > 0) +
                    text_equal(object_namespace(each.value), namespace);

        best = score > best_score ? each.value : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

void operator_step_add(struct inquiry *inquiry, const struct subject *subject, json_object *parent,
                       bool is_suspect)
{
    int64_t observed = object_observed_generation(subject->object);
    int64_t generation = doc_int_at(subject->object, "metadata", "generation");
    bool lags = observed > 0 && observed < generation;
    AUTO_JSON json_object *operators = operators_new(inquiry, subject, is_suspect || lags);
    const json_object *deployment = choose(operators, subject->namespace);
    json_object *step = steps_add(&inquiry->explanation, parent, "operator", deployment);
    AUTO_FREE char *logs = NULL;

    if (deployment == NULL && inquiry->listings.was_denied) {
        steps_describe(step, "unknown");
        steps_note_unchecked(&inquiry->explanation,
                             "its operator, since you may not list all Deployments and roles");
    } else if (deployment == NULL) {
        steps_describe(step, operators != NULL ? "not found" : "not found by its name");
        steps_note_unchecked(&inquiry->explanation,
                             "the operator of %s, since no Deployment is named after that kind%s",
                             doc_string_at(subject->object, "kind"),
                             operators != NULL ? " or has a role that writes it" : "");
    } else {
        AUTO_JUDGEMENT struct judgement own = {0};

        inquiry_judge(inquiry, deployment, &own);
        logs = report_command_new(inquiry->audit->kubectl, "logs", deployment, "");
        if (doc_at(deployment, "status") != NULL) {
            steps_describe(step, "%" PRId64 " of %" PRId64 " pods ready",
                           doc_int_at(deployment, "status", "availableReplicas"),
                           doc_int_at(deployment, "spec", "replicas"));
        }
        check_rights(inquiry, subject, &own, step);
        if (owners_operator_down(operators) != NULL) {
            check_running(inquiry, &own, step);
        }
    }
    if (lags) {
        steps_fault(step, CAUSE_LAG, logs,
                    "it has seen generation %" PRId64 " of the %s, which is at %" PRId64, observed,
                    doc_string_at(subject->object, "kind"), generation);
    }
}
