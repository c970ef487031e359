#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE, FLAG_OUTPUT,
    FLAG_STRICT,    FLAG_FAIL_ON,
    FLAG_SHOW_LOW,  {"plan", NULL, .help = "Also show what the controller's repair would do."},
    FLAG_RULE,      FLAG_BASELINE,
    CLUSTER_FLAGS,  {0},
};

/* A fix that is pasted must reach the cluster that was audited. */
static char *kubectl_new(const struct arguments *arguments)
{
    static const char *const passed_on[] = {"kubeconfig", "context"};
    struct text command = {0};

    text_append(&command, "kubectl");
    for (size_t i = 0; i < ARRAY_LEN(passed_on); i++) {
        if (arguments_has(arguments, passed_on[i])) {
            text_printf(&command, " --%s=", passed_on[i]);
            text_append_shell_word(&command, arguments_string(arguments, passed_on[i]));
        }
    }
    return text_steal(&command);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_FREE char *kubectl = kubectl_new(arguments);
    AUTO(output_done) struct output output = {0};

    if (!output_choose(arguments, &output, err) || !common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(report_done) struct report report = {.config = config};
    struct cluster_audit audit = {config, .kubectl = kubectl,
                                  .plans = arguments_has(arguments, "plan")};
    bool has_run = sweep_cluster(arguments, &audit, &report, err);

    kube_client_free(audit.client);
    return has_run ? output_finish(&output, &report, stdout) : EXIT_ERROR;
}

const struct command audit_command = {
    .name = "audit",
    .summary = "Find drift in a cluster, once. It only reads.",
    .flags = flags,
    .run = run,
};
