#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/output.h"
#include "cli/sweep.h"

static const struct flag flags[] = {
    FLAG_NAMESPACE, FLAG_TEXT_OR_JSON, CLUSTER_FLAGS, FLEET_FLAGS, {0},
};

static void visit(void *report, const struct subject *subject)
{
    coverage_add(&((struct report *)report)->coverage, subject);
}

static json_object *cluster_document_new(const struct report *report, size_t index)
{
    const json_object *overview = doc_item(report->overviews, index);
    json_object *document = doc_shallow_copy(doc_at(overview, "coverage"));

    doc_set_string(document, "cluster", doc_string_at(overview, "cluster"));
    doc_set_string(document, "installed",
                   doc_string_at(doc_item(report->clusters, index), "installed"));
    DOC_EACH_ITEM (error, report->errors) {
        if (doc_at(overview, "cluster") == NULL ||
            doc_equal(doc_at(error.value, "cluster"),
                      doc_at(doc_item(report->clusters, index), "name"))) {
            doc_append(doc_ensure_array(document, "errors"), doc_share(error.value));
        }
    }
    return document;
}

static json_object *document_new(const struct report *report)
{
    if (report->clusters == NULL) {
        return coverage_document_new(&report->coverage);
    }
    if (doc_at(doc_item(report->overviews, 0), "cluster") == NULL) {
        return cluster_document_new(report, 0);
    }
    json_object *document = doc_object_new();
    DOC_EACH_ITEM (cluster, report->clusters) {
        doc_append(doc_ensure_array(document, "clusters"),
                   cluster_document_new(report, cluster.index));
    }
    return document;
}

static void print_text(const json_object *document, FILE *out)
{
    DOC_EACH_ITEM (cluster, doc_at(document, "clusters")) {
        fprintf(out, "%sCluster %s\n\n", cluster.index > 0 ? "\n" : "",
                doc_string_at(cluster.value, "cluster"));
        print_text(cluster.value, out);
    }
    DOC_EACH_ITEM (error, doc_at(document, "errors")) {
        fprintf(out, "Incomplete: %s\n", doc_string_at(error.value, "message"));
    }
    if (doc_at(document, "clusters") == NULL) {
        coverage_print(document, out);
    }
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;

    if (!output_check_text_or_json(arguments, err) ||
        !common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(report_done) struct report report = {config, .overviews = doc_array_new()};
    if (!fleet_survey(arguments, (struct fleet_survey){.visit = visit}, &report, err)) {
        return EXIT_ERROR;
    }
    AUTO_JSON json_object *document = document_new(&report);
    output_print_document(arguments, document, print_text);
    return report.errors == NULL ? EXIT_CLEAN : EXIT_ERROR;
}

const struct command coverage_command = {
    .name = "coverage",
    .summary = "Show what is guarded and what is not, in files or else in clusters.",
    .operands = "[FILE|DIR|- ...]",
    .flags = flags,
    .run = run,
};
