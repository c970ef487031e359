#include "cli/output.h"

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
    const char *namespace = arguments_string(arguments, "namespace");

    DOC_EACH_ITEM (given, arguments_list(arguments, "rule")) {
        AUTO_FREE char *names = text_copy(doc_string(given.value));

        for (char *rest = names; rest != NULL;) {
            doc_append(doc_ensure_array(scope, "rules"), doc_string_new(strsep(&rest, ",")));
        }
    }
    if (!text_is_empty(namespace) && !arguments_has(arguments, "all-namespaces")) {
        doc_set_string(scope, "namespace", namespace);
    }
    return scope;
}

bool output_choose(const struct arguments *arguments, struct output *out, struct error *err)
{
    const char *name = arguments_string(arguments, "output");

    out->command = arguments->command->name;
    out->scope = scope_new(arguments);
    out->strict = arguments_has(arguments, "strict");
    out->shows_low = arguments_has(arguments, "show-low");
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
    return choose_severity(arguments_string(arguments, "fail-on"), &out->fail_on, err);
}

void output_done(struct output *output)
{
    baseline_done(&output->baseline);
    json_object_put(output->scope);
}

void output_prepare(const struct output *output, struct report *report)
{
    report->scope = doc_share(output->scope);
    if (output->format == format_html) {
        report->overviews = doc_array_new();
    }
}

static bool fails(const struct output *output, const struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct entry *finding = &report->findings[i];

        if (!finding->is_known &&
            (finding->result == FINDING_VIOLATION ? finding->severity >= output->fail_on
                                                  : output->strict)) {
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

int output_finish(const struct output *output, struct report *report, FILE *out)
{
    output_print_errors(output->command, report);
    /* The other formats say it themselves. */
    DOC_EACH_ITEM (cluster, output->format == format_sarif ? report->clusters : NULL) {
        if (doc_at(cluster.value, "installed") != NULL) {
            fprintf(stderr, "holdfast %s: %s: %s\n", output->command,
                    doc_string_at(cluster.value, "name"),
                    doc_string_at(cluster.value, "installed"));
        }
    }
    report->shows_low = output->shows_low;
    if (output->baseline.counts != NULL) {
        baseline_apply(&output->baseline, report);
    }
    output->format(report, out);
    if (report->errors != NULL) {
        return EXIT_ERROR;
    }
    return fails(output, report) ? EXIT_VIOLATIONS : EXIT_CLEAN;
}
