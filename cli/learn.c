#include "base/yaml/writer.h"
#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/sweep.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE,
    {"values", NULL, .help = "Print the chart's values, with the profiles of --config too."},
    CLUSTER_FLAGS,
    FLEET_FLAGS,
    {0},
};

/* Helm replaces a list, so the profiles that the config has must be in it too. */
static bool make_values(const struct arguments *arguments, json_object **config, struct error *err)
{
    AUTO_JSON json_object *given = NULL;

    if (!common_read_config(arguments, &given, err)) {
        return false;
    }
    json_object *values = doc_object_new();
    json_object *profiles = doc_ensure_array(doc_ensure_object(values, "config"), "operators");
    doc_append_all(profiles, doc_at(given, "operators"));
    doc_append_all(profiles, doc_at(*config, "operators"));
    json_object_put(*config);
    *config = values;
    return true;
}

static void visit(void *report, const struct subject *subject)
{
    lessons_add(&((struct report *)report)->lessons, subject);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_TEXT struct text text = {0};

    if (!common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(report_done) struct report report = {.config = config};
    /* An installed profile would hide its links, and the output may replace it. */
    if (!fleet_survey(arguments, (struct fleet_survey){visit, .ignores_installed = true}, &report,
                      err)) {
        return EXIT_ERROR;
    }
    AUTO_JSON json_object *learned = lessons_config_new(&report.lessons);
    if (arguments_has(arguments, "values") && !make_values(arguments, &learned, err)) {
        return EXIT_ERROR;
    }
    if (report.errors != NULL) {
        text_append(&text, "# Incomplete: not every cluster could be read in full.\n");
    }
    yaml_append(&text, learned);
    fputs(text.data, stdout);
    return report.errors == NULL ? EXIT_CLEAN : EXIT_ERROR;
}

const struct command learn_command = {
    .name = "learn",
    .summary = "Print profiles for the links that hold, in files or else in clusters.",
    .operands = "[FILE|DIR|- ...]",
    .flags = flags,
    .run = run,
};
