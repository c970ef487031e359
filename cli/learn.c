#include "report/survey/learn.h"
#include "base/yaml/writer.h"
#include "cli/commands.h"
#include "cli/sweep.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE,
    {"values", NULL, .help = "Print the chart's values, with the profiles of --config too."},
    CLUSTER_FLAGS,
    FLAG_CONTEXT,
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

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    /* An installed profile would hide its links, and the output may replace it. */
    AUTO(installed_done) struct installed installed = {.is_unwanted = true};
    AUTO(lessons_done) struct lessons lessons = {0};
    AUTO_TEXT struct text text = {0};

    if (!common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    struct cluster_audit audit = {config, .visit = lessons_add, .context = &lessons};
    bool has_read = sweep_workloads(arguments, &audit, &installed, err);
    AUTO_JSON json_object *learned = lessons_config_new(&lessons);

    kube_client_free(audit.client);
    if (!has_read ||
        (arguments_has(arguments, "values") && !make_values(arguments, &learned, err))) {
        return EXIT_ERROR;
    }
    yaml_append(&text, learned);
    fputs(text.data, stdout);
    return EXIT_CLEAN;
}

const struct command learn_command = {
    .name = "learn",
    .summary = "Print profiles for the links that hold, in files or else in the cluster.",
    .operands = "[FILE|DIR|- ...]",
    .flags = flags,
    .run = run,
};
