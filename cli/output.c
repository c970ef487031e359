#include "cli/output.h"

#include <inttypes.h>

#include "audit/report/format.h"

bool output_choose(const struct arguments *arguments, struct output *out, struct error *err)
{
    const char *name = arguments_string(arguments, "output");

    out->command = arguments->command->name;
    out->strict = arguments_has(arguments, "strict");
    out->format = text_equal(name, "text")    ? format_text
                  : text_equal(name, "json")  ? format_json
                  : text_equal(name, "sarif") ? format_sarif
                                              : NULL;
    return out->format != NULL ||
           error_set(err, "--output: \"%s\" is not text, json or sarif", name);
}

int output_finish(const struct output *output, const struct report *report, FILE *out)
{
    DOC_EACH_ITEM (error, report->errors) {
        fprintf(stderr, "holdfast %s: ", output->command);
        if (doc_at(error.value, "line") != NULL) {
            fprintf(stderr, "%s:%" PRId64 ": ", doc_string_at(error.value, "file"),
                    doc_int_at(error.value, "line"));
        } else if (doc_at(error.value, "file") != NULL) {
            fprintf(stderr, "%s: ", doc_string_at(error.value, "file"));
        }
        fprintf(stderr, "%s\n", doc_string_at(error.value, "message"));
    }
    output->format(report, out);
    if (report->errors != NULL) {
        return EXIT_ERROR;
    }
    return report->violations > 0 || (output->strict && report->unknowns > 0) ? EXIT_VIOLATIONS
                                                                              : EXIT_CLEAN;
}
