#include "cli/output.h"

#include "cli/common.h"
#include "report/format.h"

static bool choose_severity(const char *name, enum severity *out, struct error *err)
{
    for (*out = SEVERITY_LOW; *out <= SEVERITY_HIGH; (*out)++) {
        if (text_equal(name, severity_name(*out))) {
            return true;
        }
    }
    return error_set(err, "--fail-on: \"%s\" is not low, medium or high", name);
}

static json_object *scope_new(const struct arguments *arguments)
{
    json_object *scope = doc_object_new();

    DOC_EACH_ITEM (given, arguments_list(arguments, "rule")) {
        AUTO_FREE char *names = text_copy(doc_string(given.value));

        for (char *rest = names; rest != NULL;) {
            doc_append(doc_ensure_array(scope, "rules"), doc_string_new(strsep(&rest, ",")));
        }
    }
    if (!arguments_has(arguments, "all-namespaces")) {
        doc_set_string(scope, "namespace", text_or(arguments_string(arguments, "namespace"), NULL));
    }
    return scope;
}

bool output_open(const struct arguments *arguments, struct output *out, struct error *err)
{
    const char *name = arguments_string(arguments, "output");

    out->arguments = arguments;
    out->format = text_equal(name, "text")    ? format_text
                  : text_equal(name, "json")  ? format_json
                  : text_equal(name, "sarif") ? format_sarif
                  : text_equal(name, "html")  ? format_html
                                              : NULL;
    if (out->format == NULL) {
        return error_set(err, "--output: \"%s\" is not text, json, sarif or html", name);
    }
    if (arguments_has(arguments, "baseline") &&
        !baseline_read(arguments_string(arguments, "baseline"), &out->baseline, err)) {
        return error_wrap(err, "--baseline");
    }
    if (!choose_severity(arguments_string(arguments, "fail-on"), &out->fail_on, err) ||
        !common_load_config(arguments, &out->config, err)) {
        return false;
    }
    out->report = (struct report){out->config, .scope = scope_new(arguments),
                                  .overviews = out->format == format_html ? doc_array_new() : NULL,
                                  .shows_low = arguments_has(arguments, "show-low")};
    return true;
}

void output_done(struct output *output)
{
    report_done(&output->report);
    baseline_done(&output->baseline);
    config_free(output->config);
}

static bool fails(const struct output *output)
{
    bool is_strict = arguments_has(output->arguments, "strict");

    ARRAY_EACH (entry, output->report.findings, output->report.finding_count) {
        if (!entry->is_known &&
            (entry->result == FINDING_VIOLATION ? entry->severity >= output->fail_on : is_strict)) {
            return true;
        }
    }
    return false;
}

bool output_check_text_or_json(const struct arguments *arguments, struct error *err)
{
    const char *format = arguments_string(arguments, "output");

    return text_equal(format, "text") || text_equal(format, "json") ||
           error_set(err, "--output: \"%s\" is not text or json", format);
}

void output_print_document(const struct arguments *arguments, const json_object *document,
                           void (*print_text)(const json_object *document, FILE *out))
{
    AUTO_JSON json_object *printable = doc_printable_copy(document);

    if (text_equal(arguments_string(arguments, "output"), "json")) {
        puts(doc_print(printable));
    } else {
        print_text(printable, stdout);
    }
}

void output_print_errors(const char *command, const struct report *report)
{
    DOC_EACH_ITEM (error, report->errors) {
        fprintf(stderr, "holdfast %s: ", command);
        if (doc_at(error.value, "cluster") != NULL) {
            fprintf(stderr, "%s: ", doc_string_at(error.value, "cluster"));
        }
        format_place(doc_string_at(error.value, "file"), (size_t)doc_int_at(error.value, "line"),
                     stderr);
        fprintf(stderr, "%s\n", doc_string_at(error.value, "message"));
    }
}

int output_finish(struct output *output, FILE *out)
{
    const char *command = output->arguments->command->name;
    struct report *report = &output->report;

    output_print_errors(command, report);
    /* The other formats say it themselves. */
    DOC_EACH_ITEM (cluster, output->format == format_sarif ? report->clusters : NULL) {
        if (doc_at(cluster.value, "installed") != NULL) {
            fprintf(stderr, "holdfast %s: %s: %s\n", command, doc_string_at(cluster.value, "name"),
                    doc_string_at(cluster.value, "installed"));
        }
    }
    if (output->baseline.counts != NULL) {
        baseline_apply(&output->baseline, report);
    }
    output->format(report, out);
    if (report->errors != NULL) {
        return EXIT_ERROR;
    }
    return fails(output) ? EXIT_VIOLATIONS : EXIT_CLEAN;
}
