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
    AUTO(output_done) struct output output = {0};

    if (!output_open(arguments, &output, err) ||
        !fleet_read(arguments, (struct fleet_survey){0}, &output.report, err)) {
        return EXIT_ERROR;
    }
    return output_finish(&output, stdout);
}

const struct command audit_command = {
    .name = "audit",
    .summary = "Find drift in one cluster or several, once. It only reads.",
    .flags = flags,
    .run = run,
};
