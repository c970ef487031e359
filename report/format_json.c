#include "report/format.h"

void format_with_findings(const struct report *report, const json_object *document, const char *key,
                          format_convert *convert, FILE *out)
{
    AUTO_JSON json_object *printable = doc_printable_copy(document);
    const char *text = doc_print(printable);
    /* Quotes inside strings are escaped, so this can match only the key itself. */
    AUTO_FREE char *opening = text_format("\"%s\":[", key);
    const char *rest = strstr(text, opening) + strlen(opening);

    fwrite(text, 1, (size_t)(rest - text), out);
    for (size_t i = 0; i < report->finding_count; i++) {
        AUTO_JSON json_object *converted = convert(report, &report->findings[i]);

        fprintf(out, "\n%s%s", doc_print(converted), i + 1 < report->finding_count ? "," : "\n");
    }
    fprintf(out, "%s\n", rest);
}

json_object *format_finding_new(const struct report *report, const struct entry *entry)
{
    json_object *finding = doc_object_new();

    doc_set_string(finding, "rule", entry->rule->name);
    doc_set_string(finding, "result", entry_result_name(entry));
    doc_set_string(finding, "kind", entry->kind);
    doc_set_string(finding, "namespace", entry->namespace);
    doc_set_string(finding, "name", text_or(entry->name, ""));
    doc_set_string(finding, "path", text_or(entry->path, ""));
    doc_set_string(finding, "message", entry->message);
    doc_set_string(finding, "basis", finding_basis_name(entry->basis));
    doc_set_string(finding, "file", entry->file);
    if (entry->line > 0) {
        doc_set_int(finding, "line", (int64_t)entry->line);
    }
    doc_set_string(finding, "impact", entry->impact);
    if (entry->affected != NULL) {
        json_object_set_serializer(doc_ensure_object(finding, entry->affected_key),
                                   json_object_userdata_to_json_string, entry->affected, NULL);
    }
    doc_set_string(finding, "editFirst", entry->edit_first);
    doc_set_string(finding, "fix", entry->fix);
    doc_set_string(finding, "fixEffect", entry->fix_effect);
    doc_set_string(finding, "plan", entry->plan);
    doc_set_string(finding, "severity", severity_name(entry->severity));
    doc_set_string(finding, "cluster", entry->cluster);
    if (report->has_baseline) {
        doc_set_bool(finding, "inBaseline", entry->is_known);
    }
    return finding;
}

static void set_if_any(json_object *document, const char *key, const json_object *value)
{
    if (!doc_is_empty(value)) {
        doc_set(document, key, doc_share(value));
    }
}

json_object *format_document_new(const struct report *report)
{
    json_object *document = doc_object_new();

    doc_set_int(document, "formatVersion", REPORT_FORMAT_VERSION);
    doc_ensure_array(document, "findings");
    AUTO_JSON json_object *exceptions = exceptions_list_new(&report->exceptions, report->config);
    set_if_any(document, "exceptions", exceptions);
    for (size_t id = 0; id < report->config->rule_count; id++) {
        if ((report_ignored_rules(report) & RULE_BIT(id)) != 0) {
            doc_append(doc_ensure_array(document, "ignoredRules"),
                       doc_string_new(report->config->rules[id]->name));
        }
    }
    set_if_any(document, "scope", report->scope);
    set_if_any(document, "clusters", report->clusters);
    set_if_any(document, "reviews", report->reviews);
    set_if_any(document, "passedOver", report->passed_over);
    set_if_any(document, "errors", report->errors);
    return document;
}

void format_json(const struct report *report, FILE *out)
{
    AUTO_JSON json_object *document = format_document_new(report);

    format_with_findings(report, document, "findings", format_finding_new, out);
}
