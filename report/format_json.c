#include <string.h>

#include "report/format.h"

void format_with_findings(const struct report *report, const json_object *document, const char *key,
                          json_object *(*convert)(const json_object *finding), FILE *out)
{
    const char *text = doc_print(document);
    /* Quotes inside strings are escaped, so this can match only the key itself. */
    AUTO_FREE char *opening = text_format("\"%s\":[", key);
    const char *rest = strstr(text, opening) + strlen(opening);

    fwrite(text, 1, (size_t)(rest - text), out);
    for (size_t i = 0; i < report->finding_count; i++) {
        AUTO_JSON json_object *finding = doc_parse_printed(report->findings[i].entry);
        AUTO_JSON json_object *converted = convert(finding);

        fprintf(out, "\n%s%s", doc_print(converted), i + 1 < report->finding_count ? "," : "\n");
    }
    fprintf(out, "%s\n", rest);
}

json_object *format_document_new(const struct report *report)
{
    json_object *document = doc_object_new();

    doc_set_int(document, "formatVersion", REPORT_FORMAT_VERSION);
    doc_ensure_array(document, "findings");
    AUTO_JSON json_object *exceptions =
        exceptions_list_new(&report->exceptions, report->config, time(NULL));
    if (!doc_is_empty(exceptions)) {
        doc_set(document, "exceptions", STEAL(exceptions));
    }
    if (!doc_is_empty(report->scope)) {
        doc_set(document, "scope", doc_share(report->scope));
    }
    if (report->clusters != NULL) {
        doc_set(document, "clusters", doc_share(report->clusters));
    }
    if (report->reviews != NULL) {
        doc_set(document, "reviews", doc_share(report->reviews));
    }
    if (report->passed_over != NULL) {
        doc_set(document, "passedOver", doc_share(report->passed_over));
    }
    if (report->errors != NULL) {
        doc_set(document, "errors", doc_share(report->errors));
    }
    return document;
}

void format_json(const struct report *report, FILE *out)
{
    AUTO_JSON json_object *document = format_document_new(report);

    format_with_findings(report, document, "findings", doc_share, out);
}
