#include <unistd.h>

#include "audit/cluster/cluster.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/output.h"
#include "state/digest_key.h"

static const struct flag flags[] = {
    {"namespace", "NAME", "Audit only this namespace, and nothing cluster-scoped.", .letter = 'n'},
    {"all-namespaces", NULL, "Audit the whole cluster, as by default.", .letter = 'A'},
    FLAG_OUTPUT,
    FLAG_STRICT,
    FLAG_FAIL_ON,
    FLAG_SHOW_LOW,
    {"plan", NULL, .help = "Also show what the controller's repair would do."},
    {"state-namespace", "NS", .help = "Also use what the controller that runs there has recorded."},
    FLAG_STATE_NAME,
    FLAG_CONFIG,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    {"request-timeout", "DURATION", "For each request, retries included.", .fallback = "60s"},
    {0},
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

static bool audit_cluster(const struct arguments *arguments, const struct config *config,
                          struct kube_client *client, struct report *report, struct error *err)
{
    AUTO_FREE char *kubectl = kubectl_new(arguments);
    AUTO_FREE char *secret_key = NULL;
    AUTO(state_done) struct state state = {0};
    bool everywhere = arguments_has(arguments, "all-namespaces");
    struct cluster_audit audit = {
        .config = config,
        .client = client,
        .namespace = everywhere ? NULL : text_or(arguments_string(arguments, "namespace"), NULL),
        .kubectl = kubectl,
        .state = &state,
        .plans = arguments_has(arguments, "plan"),
        .progress = isatty(STDERR_FILENO) ? stderr : NULL,
    };
    struct error ignored;

    state_init(&state, client, arguments_string(arguments, "state-namespace"),
               arguments_string(arguments, "state-name"));
    if (!arguments_duration(arguments, "request-timeout", &audit.timeout_ms, err) ||
        (state.namespace != NULL && !state_load(&state, err))) {
        return false;
    }
    /* Without the key, workloads that use a Secret are reported as unknown. */
    if (state.namespace != NULL && config->secret_namespaces.count > 0 &&
        digest_key_load(&state, false, &secret_key, &ignored)) {
        audit.secret_key = secret_key;
    }
    return cluster_audit_run(&audit, report, err);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO(kube_client_cleanup) struct kube_client *client = NULL;
    AUTO(report_done) struct report report = {0};
    struct output output;

    if (!output_choose(arguments, &output, err) || !common_load_config(arguments, &config, err) ||
        !common_connect(arguments, &client, err)) {
        return EXIT_ERROR;
    }
    if (client == NULL) {
        error_write(err,
                    "no cluster is configured; give --kubeconfig, or use holdfast check on files");
        return EXIT_ERROR;
    }
    report.config = config;
    return audit_cluster(arguments, config, client, &report, err)
               ? output_finish(&output, &report, stdout)
               : EXIT_ERROR;
}

const struct command audit_command = {
    .name = "audit",
    .summary = "Find drift in a cluster, once. It only reads.",
    .flags = flags,
    .run = run,
};
