#include "report/survey/access.h"

#include "base/clock.h"
#include "kube/access.h"

struct asking {
    struct kube_client *client;
    int64_t timeout_ms;
    struct error err;
};

static bool ask(struct asking *asking, const json_object *deployment, json_object *entry)
{
    const char *account = text_or(
        doc_string_at(kind_pod(kind_of(deployment), deployment), "serviceAccountName"), "default");
    const char *verb = text_ends_with(account, "-controller") ? "watch" : "get";
    AUTO_FREE char *user = text_format("system:serviceaccount:%s:%s",
                                       text_or(object_namespace(deployment), ""), account);
    struct object_key owners = {doc_string_at(entry, "group"),
                                .kind = doc_string_at(entry, "kind")};
    bool may = false;

    if (!access_ask(asking->client, object_namespace(deployment), account, verb, &owners,
                    clock_now_ms() + asking->timeout_ms, &may, &asking->err)) {
        return false;
    }
    if (!may) {
        AUTO_FREE char *refusal = text_format("%s may not %s them", user, verb);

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

static bool keep(void *list, json_object *object)
{
    doc_append(list, doc_share(object));
    return true;
}

/* In any namespace, whichever one is surveyed. */
static bool find_own_deployments(struct asking *asking, json_object *deployments)
{
    struct object_key ref = {"apps", "v1", "Deployment", NULL, NULL};
    struct kube_list list = {
        .label_selector = "app.kubernetes.io/name=holdfast",
        .deadline_ms = clock_now_ms() + asking->timeout_ms,
        .visit = keep,
        .context = deployments,
    };

    return kube_list(asking->client, &ref, &list, NULL, &asking->err) == KUBE_OK;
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
    AUTO_JSON json_object *deployments = doc_array_new();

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
    if (!find_own_deployments(&asking, deployments) ||
        !ask_of_each(&asking, deployments, coverage->kinds)) {
        coverage->note = text_format("What Holdfast may read is unknown: %s", asking.err.message);
    } else if (doc_is_empty(deployments)) {
        coverage->note =
            text_copy("No Deployment of Holdfast was found, so its rights were not checked.");
    }
}
