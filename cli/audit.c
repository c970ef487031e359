#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/output.h"
#include "cli/sweep.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE,
    FLAG_OUTPUT,
    FLAG_STRICT,
    FLAG_FAIL_ON,
    FLAG_SHOW_LOW,
    {"plan", NULL, .help = "Also show what the controller's repair would do."},
    FLAG_RULE,
    FLAG_BASELINE,
    CLUSTER_FLAGS,
    FLEET_FLAGS,
    {0},
};

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO(output_done) struct output output = {0};

    if (!output_choose(arguments, &output, err) || !common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(report_done) struct report report = {.config = config};

    output_prepare(&output, &report);
    return fleet_audit(arguments, &report, err) ? output_finish(&output, &report, stdout)
                                                : EXIT_ERROR;
}

const struct command audit_command = {
    .name = "audit",
    .summary = "Find drift in one cluster or several, once. It only reads.",
    .flags = flags,
    .run = run,
};
