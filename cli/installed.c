#include "cli/installed.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/yaml/reader.h"
#include "policy/config/rule_choice.h"
#include "policy/rules/table.h"
#include "state/digest_key.h"

#define USUAL_NAMESPACE "holdfast-system"

void installed_done(struct installed *installed)
{
    state_done(&installed->state);
    config_free(installed->config);
    free(installed->sentence);
    free(installed->secret_key);
    free(installed->namespace);
    free(installed->name);
}

static bool add_service(void *services, json_object *registration)
{
    const json_object *service =
        doc_at(doc_item(doc_at(registration, "webhooks"), 0), "clientConfig", "service");

    if (service != NULL) {
        doc_append(services, doc_share(service));
    }
    return true;
}

/* By its webhooks, since any tenant could label a ConfigMap. False if that names no single place.
 */
static bool locate(const struct arguments *arguments, const struct cluster_audit *audit,
                   struct installed *out, bool *exists)
{
    struct object_key registrations = {"admissionregistration.k8s.io", "v1",
                                       .kind = "ValidatingWebhookConfiguration"};
    AUTO_JSON json_object *services = doc_array_new();
    struct kube_list list = {.label_selector = "app.kubernetes.io/name=holdfast",
                             .page_timeout_ms = audit->timeout_ms,
                             .visit = add_service,
                             .context = services};
    struct error ignored;

    if (kube_list(audit->client, &registrations, &list, NULL, &ignored) == KUBE_OK &&
        doc_is_empty(services)) {
        return false;
    }
    if (doc_count(services) > 1) {
        out->sentence = text_copy("Using the default config, since several Holdfasts are "
                                  "installed; choose with --state-namespace and --state-name.");
        return false;
    }
    const json_object *service = doc_item(services, 0);
    out->namespace = text_copy(text_or(doc_string_at(service, "namespace"), USUAL_NAMESPACE));
    out->name = text_copy(
        text_or(doc_string_at(service, "name"), arguments_string(arguments, "state-name")));
    *exists = service != NULL;
    return true;
}

static bool load_config(const struct arguments *arguments, const struct cluster_audit *audit,
                        struct installed *out, bool *exists, struct error *err)
{
    struct object_key key = {"", "v1", "ConfigMap", out->namespace, out->name};
    AUTO_JSON json_object *map = NULL;
    AUTO_JSON json_object *doc = NULL;
    AUTO(config_cleanup) struct config *config = NULL;

    if (kube_get(audit->client, &key, NULL, clock_now_ms() + audit->timeout_ms, &map, err) !=
        KUBE_OK) {
        return false;
    }
    const char *text = doc_string_at(map, "data", "config.yaml");
    if (text == NULL) {
        return error_set(err, "its ConfigMap has no config.yaml");
    }
    *exists = true;
    if (!yaml_parse(text, strlen(text), &doc, err) || !config_parse(doc, all_rules, &config, err) ||
        !rule_choice_apply(arguments_list(arguments, "rule"), config, err)) {
        return false;
    }
    out->config = STEAL(config);
    return true;
}

static bool load_state(struct cluster_audit *audit, struct installed *out, struct error *err)
{
    struct error ignored;

    state_init(&out->state, audit->client, out->namespace, out->name);
    if (!state_load(&out->state, err)) {
        state_done(&out->state);
        return false;
    }
    /* Without the key, workloads that use a Secret are reported as unknown. */
    if (audit->config->secret_namespaces.count > 0 &&
        digest_key_load(&out->state, false, &out->secret_key, &ignored)) {
        audit->secret_key = out->secret_key;
    }
    return true;
}

bool installed_adopt(const struct arguments *arguments, struct cluster_audit *audit,
                     struct installed *out, struct error *err)
{
    bool is_wanted = !out->is_unwanted && !arguments_has(arguments, "config");
    bool is_named = arguments_has(arguments, "state-namespace");
    bool exists = false;
    struct error why;

    audit->state = &out->state;
    if (is_named) {
        out->namespace = text_copy(arguments_string(arguments, "state-namespace"));
        out->name = text_copy(arguments_string(arguments, "state-name"));
    } else if (!is_wanted || !locate(arguments, audit, out, &exists)) {
        return true;
    }
    if (!is_wanted || !load_config(arguments, audit, out, &exists, &why)) {
        out->sentence = exists ? text_format("Using the default config, not that of the installed "
                                             "Holdfast %s/%s: %s",
                                             out->namespace, out->name, why.message)
                               : NULL;
        return !is_named || load_state(audit, out, err);
    }
    audit->config = out->config;
    bool has_state = load_state(audit, out, is_named ? err : &why);
    out->sentence = text_format(
        "Using the config%s of the installed Holdfast %s/%s%s%s", has_state ? " and state" : "",
        out->namespace, out->name,
        has_state ? "." : ", but not its state: ", has_state || is_named ? "" : why.message);
    return has_state || !is_named;
}
