/* For people: grouped by object, with a summary. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/report/format.h"
#include "base/base64.h"

struct palette {
    const char *bold;
    const char *red;
    const char *yellow;
    const char *plain;
};

static struct palette palette_for(FILE *out)
{
    if (isatty(fileno(out)) && text_is_empty(getenv("NO_COLOR")) &&
        !text_equal(getenv("TERM"), "dumb")) {
        return (struct palette){"\033[1m", "\033[31m", "\033[33m", "\033[0m"};
    }
    return (struct palette){"", "", "", ""};
}

static void print_place(const json_object *entry, FILE *out)
{
    if (doc_at(entry, "file") != NULL) {
        fprintf(out, "%s:%" PRId64 ": ", doc_string_at(entry, "file"), doc_int_at(entry, "line"));
    }
}

static void print_finding(const json_object *finding, const char *detail,
                          const struct palette *palette, struct text *last_title, FILE *out)
{
    static const char *const extras[] = {"impact", "fix", "plan"};
    AUTO_FREE char *title =
        object_title(doc_string_at(finding, "kind"), doc_string_at(finding, "namespace"),
                     text_or(doc_string_at(finding, "name"), "*"));
    const char *result = doc_string_at(finding, "result");

    if (!text_equal(title, last_title->data)) {
        fprintf(out, "%s%s%s%s\n", last_title->size > 0 ? "\n" : "", palette->bold, title,
                palette->plain);
        text_truncate(last_title, 0);
        text_append(last_title, title);
    }
    fputs("  ", out);
    print_place(finding, out);
    fprintf(out, "%s%s%s [%s] %s\n",
            text_equal(result, "violation") ? palette->red : palette->yellow, result,
            palette->plain, doc_string_at(finding, "rule"), detail);
    for (size_t i = 0; i < ARRAY_LEN(extras); i++) {
        if (doc_at(finding, extras[i]) != NULL) {
            fprintf(out, "    %s: %s\n", extras[i], doc_string_at(finding, extras[i]));
        }
    }
}

static void print_answer(const char *route, const json_object *response, FILE *out)
{
    AUTO_TEXT struct text patch = {0};
    AUTO_TEXT struct text printable = {0};

    if (doc_true_at(response, "allowed")) {
        fprintf(out, "  /%s: allowed\n", route);
    } else {
        fprintf(out, "  /%s: denied: %s\n", route, doc_string_at(response, "status", "message"));
    }
    if (base64_decode(doc_string_at(response, "patch"), &patch) && patch.size > 0) {
        text_append_printable(&printable, patch.data);
        fprintf(out, "    patch: %s\n", printable.data);
    }
    DOC_EACH_ITEM (warning, doc_at(response, "warnings")) {
        fprintf(out, "    warning: %s\n", doc_string(warning.value));
    }
}

static void print_count(size_t count, const char *noun, const char *after, FILE *out)
{
    fprintf(out, "%zu %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

void format_text(const struct report *report, FILE *out)
{
    struct palette palette = palette_for(out);
    AUTO_TEXT struct text last_title = {0};

    DOC_EACH_ITEM (review, report->reviews) {
        print_place(review.value, out);
        fputs("the webhook would answer\n", out);
        print_answer("mutate", doc_at(review.value, "mutate", "response"), out);
        print_answer("validate", doc_at(review.value, "validate", "response"), out);
        fputs("\n", out);
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        AUTO_JSON json_object *finding = doc_parse_printed(report->findings[i].entry);

        print_finding(finding, report->findings[i].detail, &palette, &last_title, out);
    }
    fputs(report->finding_count > 0 ? "\nChecked " : "Checked ", out);
    print_count(report->objects, "object", ": ", out);
    print_count(report->violations, "violation", ", ", out);
    fprintf(out, "%zu unknown", report->unknowns);
    if (report->errors != NULL) {
        fputs(", ", out);
        print_count(doc_count(report->errors), "error", "", out);
    }
    fputs(".\n", out);
}
