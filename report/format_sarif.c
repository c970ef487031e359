/* SARIF 2.1.0, for code scanning. */
#include <ctype.h>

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
static char *object_path_new(const struct entry *entry)
{
    const char *const parts[] = {entry->cluster, entry->namespace, entry->kind, entry->name};
    struct text path = {0};

    text_append(&path, "cluster");
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        if (!text_is_empty(parts[i])) {
            text_printf(&path, "/%s", parts[i]);
        }
    }
    return text_steal(&path);
}

static void locate(json_object *location, const char *place, int64_t line)
{
    json_object *physical = doc_ensure_object(location, "physicalLocation");

    doc_set(doc_ensure_object(physical, "artifactLocation"), "uri", uri_new(place));
    doc_set_int(doc_ensure_object(physical, "region"), "startLine", line > 0 ? line : 1);
}

/* GitHub tells alerts apart by this. Its upload action makes one from a line of a file, and warns
 * of any other, so this is for findings that have no such line. */
static void add_fingerprint(json_object *result, const struct entry *entry)
{
    if (entry->line == 0 || !path_is_file(entry->file)) {
        AUTO_FREE char *identity = entry_identity_new(entry, entry->cluster);

        doc_set_string(doc_ensure_object(result, "partialFingerprints"), "primaryLocationLineHash",
                       digest_of(identity).hex);
    }
}

static json_object *result_new(const struct report *report, const struct entry *entry)
{
    json_object *result = doc_object_new();
    const char *level = entry->result == FINDING_VIOLATION ? "error" : "warning";
    AUTO_FREE char *place =
        entry->file != NULL ? file_path_new(entry->file) : object_path_new(entry);
    AUTO_FREE char *message = text_format(
        "%s%s%s", entry->message, entry->impact != NULL ? ". " : "", text_or(entry->impact, ""));
    AUTO_FREE char *title = object_title(entry->kind, entry->namespace, entry->name);

    doc_set_string(result, "ruleId", entry->rule->name);
    doc_set_string(result, "level", entry->is_known ? "note" : level);
    doc_set_string(doc_ensure_object(result, "message"), "text", message);
    doc_set_string(doc_ensure_object(result, "properties"), "severity",
                   severity_name(entry->severity));
    json_object *location = append_object(result, "locations");
    doc_set_string(append_object(location, "logicalLocations"), "fullyQualifiedName", title);
    locate(location, place, (int64_t)entry->line);
    add_fingerprint(result, entry);
    if (report->has_baseline) {
        doc_set_string(result, "baselineState", entry->is_known ? "unchanged" : "new");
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
            AUTO_FREE char *place = file_path_new(doc_string_at(entry.value, "file"));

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
