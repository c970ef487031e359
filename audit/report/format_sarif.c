/* SARIF 2.1.0, for code scanning. */
#include <ctype.h>
#include <string.h>

#include "audit/report/format.h"

static json_object *append_object(json_object *parent, const char *list)
{
    json_object *item = doc_object_new();

    doc_append(doc_ensure_array(parent, list), item);
    return item;
}

static json_object *uri_new(const char *path)
{
    AUTO_TEXT struct text uri = {0};

    text_append(&uri, path[0] == '/' ? "file://" : "");
    for (path += text_starts_with(path, "./") ? 2 : 0; *path != '\0'; path++) {
        unsigned char byte = (unsigned char)*path;

        if (isalnum(byte) || strchr("/-._~", byte) != NULL) {
            text_append_bytes(&uri, path, 1);
        } else {
            text_printf(&uri, "%%%02X", byte);
        }
    }
    return doc_string_new(uri.data);
}

static void locate(json_object *location, const json_object *entry)
{
    json_object *physical = doc_ensure_object(location, "physicalLocation");

    doc_set(doc_ensure_object(physical, "artifactLocation"), "uri",
            uri_new(doc_string_at(entry, "file")));
    if (doc_at(entry, "line") != NULL) {
        doc_set_int(doc_ensure_object(physical, "region"), "startLine", doc_int_at(entry, "line"));
    }
}

static json_object *result_new(const json_object *finding)
{
    json_object *result = doc_object_new();
    bool violation = text_equal(doc_string_at(finding, "result"), "violation");
    const char *impact = doc_string_at(finding, "impact");
    AUTO_FREE char *message = text_format("%s%s%s", doc_string_at(finding, "message"),
                                          impact != NULL ? ". " : "", text_or(impact, ""));
    AUTO_FREE char *title =
        object_title(doc_string_at(finding, "kind"), doc_string_at(finding, "namespace"),
                     doc_string_at(finding, "name"));

    doc_set_string(result, "ruleId", doc_string_at(finding, "rule"));
    doc_set_string(result, "level", violation ? "error" : "warning");
    doc_set_string(doc_ensure_object(result, "message"), "text", message);
    doc_set_string(doc_ensure_object(result, "properties"), "severity",
                   doc_string_at(finding, "severity"));
    json_object *location = append_object(result, "locations");
    doc_set_string(append_object(location, "logicalLocations"), "fullyQualifiedName", title);
    if (doc_at(finding, "file") != NULL) {
        locate(location, finding);
    }
    return result;
}

static void describe_tool(const struct config *config, json_object *driver)
{
    doc_set_string(driver, "name", "holdfast");
    doc_set_string(driver, "version", HOLDFAST_VERSION);
    for (size_t id = 0; id < config->rule_count; id++) {
        json_object *rule = append_object(driver, "rules");

        doc_set_string(rule, "id", config->rules[id]->name);
        doc_set_string(doc_ensure_object(rule, "shortDescription"), "text",
                       config->rules[id]->purpose);
    }
}

void format_sarif(const struct report *report, FILE *out)
{
    AUTO_JSON json_object *log = doc_object_new();

    doc_set_string(log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    doc_set_string(log, "version", "2.1.0");
    json_object *run = append_object(log, "runs");
    describe_tool(report->config, doc_ensure_object(doc_ensure_object(run, "tool"), "driver"));
    doc_ensure_array(run, "results");
    json_object *invocation = append_object(run, "invocations");
    doc_set_bool(invocation, "executionSuccessful", report->errors == NULL);
    DOC_EACH_ITEM (error, report->errors) {
        json_object *notification = append_object(invocation, "toolExecutionNotifications");

        doc_set_string(notification, "level", "error");
        doc_set_string(doc_ensure_object(notification, "message"), "text",
                       doc_string_at(error.value, "message"));
        if (doc_at(error.value, "file") != NULL) {
            locate(append_object(notification, "locations"), error.value);
        }
    }
    format_with_findings(report, log, "results", result_new, out);
}
