/* One page with no outside resources. The report is in it as JSON, which the script in page/ shows
 * as text, so that nothing from a cluster is ever markup. */
#include <stdlib.h>

#include "base/clock.h"
#include "report/format.h"

static const struct {
    const char *name;
    const char *text;
} page_files[] = {
#include "page.inc"
};

static void print_file(const char *name, FILE *out)
{
    for (size_t i = 0; i < ARRAY_LEN(page_files); i++) {
        if (text_ends_with(page_files[i].name, name)) {
            fputs(page_files[i].text, out);
        }
    }
}

static json_object *finding_new(const struct report *report, const struct entry *entry)
{
    json_object *finding = format_finding_new(report, entry);

    doc_set_bool(finding, "mended", entry->is_mended);
    return finding;
}

static void print_data(const struct report *report, FILE *out)
{
    AUTO_JSON json_object *document = format_document_new(report);
    AUTO_FREE char *json = NULL;
    size_t size = 0;
    FILE *buffer = memory_check(open_memstream(&json, &size));

    doc_set_string(document, "version", HOLDFAST_VERSION);
    doc_set_string(document, "time", clock_format(time(NULL)).text);
    doc_set_int(document, "objects", (int64_t)report->objects);
    doc_set_int(document, "exemptObjects", (int64_t)report->exceptions.exempt);
    json_object *overviews = doc_ensure_array(document, "overviews");
    doc_append_all(overviews, report->overviews);
    if (doc_is_empty(overviews)) {
        doc_append(overviews, report_overview_new(report));
    }
    format_with_findings(report, document, "findings", finding_new, buffer);
    fclose(buffer);
    /* Only a "<" can end the element, and in JSON one stands only inside a string. */
    for (const char *rest = json; *rest != '\0';) {
        rest += fwrite(rest, 1, strcspn(rest, "<"), out);
        if (*rest != '<') {
            break;
        }
        fputs("\\u003c", out);
        rest++;
    }
}

void format_html(const struct report *report, FILE *out)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n", out);
    print_file("head.html", out);
    fputs("<style>\n", out);
    print_file(".css", out);
    fputs("</style>\n</head>\n<body>\n", out);
    print_file("body.html", out);
    fputs("<script type=\"application/json\" id=\"report\">", out);
    print_data(report, out);
    fputs("</script>\n<script type=\"module\">\n", out);
    print_file(".js", out);
    fputs("</script>\n</body>\n</html>\n", out);
}
