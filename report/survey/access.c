#include "report/survey/access.h"

#include "base/clock.h"
#include "kube/access.h"
#include "kube/live.h"
#include "model/rbac.h"

struct asking {
    struct kube_client *client;
    int64_t timeout_ms;
    struct error err;
};

static bool ask(struct asking *asking, const json_object *deployment, json_object *entry)
{
    struct service_account account =
        rbac_workload_account(kind_of(deployment), deployment, object_namespace(deployment));
    const char *verb = text_ends_with(account.name, "-controller") ? "watch" : "get";
    struct object_key owners = {doc_string_at(entry, "group"),
                                .kind = doc_string_at(entry, "kind")};
    bool may = false;

    if (!access_ask(asking->client, account.namespace, account.name, verb, &owners,
                    clock_now_ms() + asking->timeout_ms, &may, &asking->err)) {
        return false;
    }
    if (!may) {
        AUTO_FREE char *refusal = text_format("system:serviceaccount:%s:%s may not %s them",
                                              text_or(account.namespace, ""), account.name, verb);

        coverage_note(entry, "unreadable", refusal);
    }
    return true;
}

static enum kube_status resolve(struct asking *asking, const char *group, const char *kind,
                                struct kube_resource *out)
{
    struct object_key ref = {group, NULL, kind, NULL, NULL};

    return kube_resolve(asking->client, &ref, clock_now_ms() + asking->timeout_ms, out,
                        &asking->err);
}

static bool ask_of_each(struct asking *asking, const json_object *deployments, json_object *entries)
{
    struct kube_resource resource;

    DOC_EACH_MEMBER (kind, entries) {
        if (resolve(asking, doc_string_at(kind.value, "group"), doc_string_at(kind.value, "kind"),
                    &resource) != KUBE_OK) {
            continue;
        }
        doc_set_string(kind.value, "resource", resource.plural);
        DOC_EACH_ITEM (deployment, deployments) {
            if (!ask(asking, deployment.value, kind.value)) {
                return false;
            }
        }
    }
    return true;
}

void access_survey(struct coverage *coverage, const struct config *config,
                   struct kube_client *client, int64_t timeout_ms)
{
    struct asking asking = {client, .timeout_ms = timeout_ms};
    struct kube_resource resource;
    /* In any namespace, whichever one is surveyed. */
    struct list_query own = {{"apps", "v1", .kind = "Deployment"},
                             .label_selector = "app.kubernetes.io/name=holdfast"};
    AUTO_JSON json_object *deployments = NULL;

    for (size_t i = 0; i < config->profile_count && !config->profiles[i].built_in; i++) {
        const struct profile *profile = &config->profiles[i];

        if (profile->owner_group != NULL &&
            resolve(&asking, profile->owner_group, profile->owner_kind, &resource) ==
                KUBE_NO_SUCH_KIND) {
            coverage_note(
                coverage_of_kind(coverage, config, profile->owner_group, profile->owner_kind),
                "problems", "the cluster does not serve this kind");
        }
    }
    struct live live = {client, .deadline_ms = clock_now_ms() + timeout_ms};
    if (live_list(&live, &own, &deployments, &asking.err) != LOOKUP_FOUND ||
        !ask_of_each(&asking, deployments, coverage->kinds)) {
        coverage->note = text_format("What Holdfast may read is unknown: %s", asking.err.message);
    } else if (doc_is_empty(deployments)) {
        coverage->note =
            text_copy("No Deployment of Holdfast was found, so its rights were not checked.");
    }
}
