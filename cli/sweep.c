#include "cli/sweep.h"

bool sweep_connect(const struct arguments *arguments, struct kube_options options,
                   int64_t most_wait_ms, struct cluster_audit *audit, struct error *err)
{
    options.kubeconfig = arguments_string(arguments, "kubeconfig");
    options.attended = true;
    if (!arguments_duration(arguments, "request-timeout", &audit->timeout_ms, err) ||
        !kube_client_new(&options, &audit->client, err)) {
        return false;
    }
    if (audit->client == NULL) {
        return error_set(err, "no cluster is configured; give --kubeconfig, or %s",
                         audit->visit != NULL ? "name files" : "use holdfast check on files");
    }
    return cluster_reach(audit->client,
                         audit->timeout_ms < most_wait_ms ? audit->timeout_ms : most_wait_ms, err);
}

bool sweep_cluster(const struct arguments *arguments, struct cluster_audit *audit,
                   struct installed *installed, struct report *report, struct error *err)
{
    if (!installed_adopt(arguments, audit, installed, err)) {
        return false;
    }
    if (!arguments_has(arguments, "all-namespaces")) {
        audit->namespace = text_or(arguments_string(arguments, "namespace"), NULL);
    }
    report->config = audit->config;
    return cluster_audit_run(audit, report, err);
}

char *sweep_kubectl_new(const char *kubeconfig, const char *context)
{
    struct text command = {0};

    text_append(&command, "kubectl");
    if (kubeconfig != NULL) {
        text_append(&command, " --kubeconfig=");
        text_append_shell_word(&command, kubeconfig);
    }
    if (context != NULL) {
        text_append(&command, " --context=");
        text_append_shell_word(&command, context);
    }
    return text_steal(&command);
}
