#include "cli/sweep.h"

#include "audit/files/walk.h"
#include "base/terminal.h"
#include "cli/output.h"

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

static void visit_workload(struct file_walk *walk, const struct subject *subject,
                           json_object *object, const struct source *source)
{
    const struct cluster_audit *audit = walk->context;

    (void)object;
    (void)source;
    if (kind_is(subject->kind, KIND_WORKLOAD | KIND_OWNER)) {
        audit->visit(audit->context, subject);
    }
}

bool sweep_workloads(const struct arguments *arguments, struct cluster_audit *audit,
                     struct installed *installed, struct error *err)
{
    AUTO(report_done) struct report report = {.config = audit->config};

    if (!doc_is_empty(arguments->operands)) {
        file_walk_run(&(struct file_walk){audit->config, &report, visit_workload, .context = audit},
                      &(struct file_choice){.paths = arguments->operands});
        passed_over_print(report.passed_over, stderr);
    } else {
        struct kube_options options = {.context = arguments_string(arguments, "context")};

        terminal_start_progress();
        bool has_run = sweep_connect(arguments, options, INT64_MAX, audit, err) &&
                       sweep_cluster(arguments, audit, installed, &report, err);
        terminal_end_progress();
        if (!has_run) {
            return false;
        }
    }
    output_print_errors(arguments->command->name, &report);
    err->message[0] = '\0';
    return report.errors == NULL;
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
