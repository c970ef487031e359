/* SARIF 2.1.0, for code scanning. */
#include <ctype.h>
#include <string.h>

#include "base/digest.h"
#include "base/path.h"
#include "report/format.h"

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

/* GitHub wants a path from the top of the repository, and shows nothing behind a link. */
static char *file_path_new(const char *file)
{
    AUTO_FREE char *top = path_resolve_new(".");
    AUTO_FREE char *resolved = path_resolve_new(file);

    return text_copy(text_or(path_within_at(top, resolved), file));
}

/* GitHub refuses a whole log for one result with no file, or with another scheme than file's. It
 * takes a relative path that is not in the repository. */
static char *object_path_new(const json_object *finding)
{
    struct text path = {0};

    text_append(&path, "cluster");
    for (const char *const *key = DOC_PATH("cluster", "namespace", "kind", "name"); *key != NULL;
         key++) {
        if (!text_is_empty(doc_string_at(finding, *key))) {
            text_printf(&path, "/%s", doc_string_at(finding, *key));
        }
    }
    return text_steal(&path);
}

static char *place_new(const json_object *entry)
{
    const char *file = doc_string_at(entry, "file");

    return file != NULL ? file_path_new(file) : object_path_new(entry);
}

static void locate(json_object *location, const char *place, int64_t line)
{
    json_object *physical = doc_ensure_object(location, "physicalLocation");

    doc_set(doc_ensure_object(physical, "artifactLocation"), "uri", uri_new(place));
    doc_set_int(doc_ensure_object(physical, "region"), "startLine", line > 0 ? line : 1);
}

/* GitHub tells alerts apart by this. Its upload action makes one from a line of a file, and warns
 * of any other, so this is for findings that have no such line. */
static void add_fingerprint(json_object *result, const json_object *finding)
{
    if (doc_at(finding, "line") == NULL || !path_is_file(doc_string_at(finding, "file"))) {
        AUTO_FREE char *identity = report_identity_new(finding);

        doc_set_string(doc_ensure_object(result, "partialFingerprints"), "primaryLocationLineHash",
                       digest_of(identity).hex);
    }
}

static json_object *result_new(const json_object *finding)
{
    json_object *result = doc_object_new();
    bool violation = text_equal(doc_string_at(finding, "result"), "violation");
    bool is_known = doc_true_at(finding, "inBaseline");
    AUTO_FREE char *place = place_new(finding);
    const char *impact = doc_string_at(finding, "impact");
    AUTO_FREE char *message = text_format("%s%s%s", doc_string_at(finding, "message"),
                                          impact != NULL ? ". " : "", text_or(impact, ""));
    AUTO_FREE char *title =
        object_title(doc_string_at(finding, "kind"), doc_string_at(finding, "namespace"),
                     doc_string_at(finding, "name"));

    doc_set_string(result, "ruleId", doc_string_at(finding, "rule"));
    doc_set_string(result, "level", is_known ? "note" : violation ? "error" : "warning");
    doc_set_string(doc_ensure_object(result, "message"), "text", message);
    doc_set_string(doc_ensure_object(result, "properties"), "severity",
                   doc_string_at(finding, "severity"));
    json_object *location = append_object(result, "locations");
    doc_set_string(append_object(location, "logicalLocations"), "fullyQualifiedName", title);
    locate(location, place, doc_int_at(finding, "line"));
    add_fingerprint(result, finding);
    if (doc_at(finding, "inBaseline") != NULL) {
        doc_set_string(result, "baselineState", is_known ? "unchanged" : "new");
    }
    return result;
}

static void describe_tool(const struct config *config, json_object *driver)
{
    doc_set_string(driver, "name", "holdfast");
    doc_set_string(driver, "version", HOLDFAST_VERSION);
    for (size_t id = 0; id < config->rule_count; id++) {
        json_object *rule = append_object(driver, "rules");
        AUTO_FREE char *help = text_format("The message says what to change. To exempt an object, "
                                           "annotate it with " IGNORE_ANNOTATION ": %s.",
                                           config->rules[id]->name);

        doc_set_string(rule, "id", config->rules[id]->name);
        for (const char *const *key = DOC_PATH("shortDescription", "fullDescription"); *key != NULL;
             key++) {
            doc_set_string(doc_ensure_object(rule, *key), "text", config->rules[id]->purpose);
        }
        doc_set_string(doc_ensure_object(rule, "help"), "text", help);
    }
}

static void notify(json_object *invocation, const char *level, const json_object *entries)
{
    DOC_EACH_ITEM (entry, entries) {
        json_object *notification = append_object(invocation, "toolExecutionNotifications");

        doc_set_string(notification, "level", level);
        doc_set_string(doc_ensure_object(notification, "message"), "text",
                       doc_string_at(entry.value, "message"));
        if (doc_at(entry.value, "file") != NULL) {
            AUTO_FREE char *place = place_new(entry.value);

            locate(append_object(notification, "locations"), place,
                   doc_int_at(entry.value, "line"));
        }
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
    notify(invocation, "error", report->errors);
    notify(invocation, "note", report->passed_over);
    format_with_findings(report, log, "results", result_new, out);
}
