#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "report/survey/access.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE,
    {"output", "FORMAT", "text or json.", .fallback = "text", .letter = 'o'},
    CLUSTER_FLAGS,
    FLAG_CONTEXT,
    {0},
};

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO(installed_done) struct installed installed = {0};
    AUTO(coverage_done) struct coverage coverage = {0};
    const char *format = arguments_string(arguments, "output");

    if (!text_equal(format, "text") && !text_equal(format, "json")) {
        error_write(err, "--output: \"%s\" is not text or json", format);
        return EXIT_ERROR;
    }
    if (!common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    struct cluster_audit audit = {config, .visit = coverage_add, .context = &coverage};
    bool has_read = sweep_workloads(arguments, &audit, &installed, err);
    AUTO(kube_client_cleanup) struct kube_client *client = audit.client;

    if (!has_read) {
        return EXIT_ERROR;
    }
    if (client != NULL) {
        access_survey(&coverage, audit.config, client, audit.timeout_ms);
    }
    AUTO_JSON json_object *document = coverage_document_new(&coverage);
    if (installed.sentence != NULL) {
        doc_set_string(document, "installed", installed.sentence);
    }
    output_print_document(arguments, document, coverage_print);
    return EXIT_CLEAN;
}

const struct command coverage_command = {
    .name = "coverage",
    .summary = "Show what is guarded and what is not, in files or else in the cluster.",
    .operands = "[FILE|DIR|- ...]",
    .flags = flags,
    .run = run,
};
