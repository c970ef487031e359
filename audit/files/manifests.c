#include "audit/files/manifests.h"

#include <stdlib.h>
#include <string.h>

#include "base/yaml/lines.h"
#include "base/yaml/reader.h"
#include "policy/fields.h"

#define UNRENDERED \
    "this looks like a template that was never rendered; check the output of helm template"
#define UTF8_BOM "\xef\xbb\xbf"

struct reading {
    const struct file *file;
    const struct manifest_reader *reader;
    size_t documents;
};

static void complain(const struct reading *reading, size_t line, const char *message)
{
    if (reading->reader->errors != NULL) {
        report_add_error(reading->reader->errors, reading->file->name, line, message);
    }
}

static size_t line_or(const json_object *object, const char *pointer, size_t fallback)
{
    size_t line = yaml_line_at(object, pointer);

    return line > 0 ? line : fallback;
}

/* A typo in the kind or apiVersion of what rules judge, which kubectl too would refuse. */
static bool is_misspelt(const char *group, const char *kind)
{
    if (text_equal(group, "apps")) {
        return !text_equal(kind, "ReplicaSet") && !text_equal(kind, "ControllerRevision");
    }
    for (const struct kind *known = kinds; known->name != NULL; known++) {
        if (text_equal(known->group, group) ||
            (strcasecmp(known->name, kind) == 0 && !api_group_is_custom(group))) {
            return true;
        }
    }
    return false;
}

/* Whether rules can take the object at its word. If not, passing over it would read as clean. */
static bool is_sound(const json_object *object, struct text *pointer, struct error *err)
{
    const char *api_version = doc_string_at(object, "apiVersion");
    const char *kind_name = doc_string_at(object, "kind");
    const struct kind *kind = kind_of(object);

    if (text_is_empty(api_version) || text_is_empty(kind_name)) {
        return error_set(err, "the object has no %s",
                         text_is_empty(kind_name) ? "kind" : "apiVersion");
    }
    if (strstr(api_version, "{{") != NULL || strstr(kind_name, "{{") != NULL ||
        (kind != NULL && strstr(object_name(object), "{{") != NULL)) {
        return error_set(err, UNRENDERED);
    }
    if (kind == NULL) {
        return text_ends_with(kind_name, "List") ||
               !is_misspelt(api_version_split(api_version).group, kind_name) ||
               error_set(err, "Kubernetes serves no %s in %s", kind_name, api_version);
    }
    return schema_check(object, fields_schema, pointer, err);
}

static bool is_manifest(const json_object *doc)
{
    bool has_version = doc_at(doc, "apiVersion") != NULL;
    bool has_kind = doc_at(doc, "kind") != NULL;

    return (has_version && has_kind) ||
           ((has_version || has_kind) && doc_at(doc, "metadata") != NULL);
}

/* The items of a typed list, such as a DaemonSetList, need not say what they are. */
static void inherit_type(json_object *item, const json_object *list)
{
    const char *kind = doc_string_at(list, "kind");

    if (doc_object(item) != NULL && doc_at(item, "kind") == NULL && !text_equal(kind, "List")) {
        AUTO_FREE char *item_kind = text_format("%.*s", (int)(strlen(kind) - strlen("List")), kind);

        doc_set_string(item, "apiVersion", doc_string_at(list, "apiVersion"));
        doc_set_string(item, "kind", item_kind);
    }
}

static void read_value(const struct reading *reading, json_object *value, size_t fallback_line)
{
    struct source source = {.file = reading->file->name, .line = line_or(value, "", fallback_line)};
    AUTO_TEXT struct text pointer = {0};
    struct error err;

    if (text_ends_with(doc_string_at(value, "kind"), "List") &&
        doc_array_at(value, "items") != NULL) {
        DOC_EACH_ITEM (item, doc_at(value, "items")) {
            inherit_type(item.value, value);
            read_value(reading, item.value, source.line);
        }
    } else if (!is_manifest(value)) {
        DOC_EACH_ITEM (item, value) {
            read_value(reading, item.value, source.line);
        }
    } else if (is_sound(value, &pointer, &err)) {
        reading->reader->visit(reading->reader->context, value, &source);
    } else {
        complain(reading, line_or(value, text_string(&pointer), source.line), err.message);
    }
}

static bool read_document(void *context, json_object *doc, size_t line, struct error *err)
{
    struct reading *reading = context;

    (void)err;
    reading->documents++;
    if (doc_object(doc) == NULL && doc_array(doc) == NULL) {
        complain(reading, line, "this is plain text, not a manifest");
    }
    read_value(reading, doc, line);
    return true;
}

static size_t count_lines(const char *from, const char *to)
{
    size_t count = 0;

    for (; from < to; from++) {
        count += *from == '\n';
    }
    return count;
}

/* Some JSON is not YAML: values back to back, and escaped surrogate pairs. Goes on from where the
 * YAML reader stopped. Each object gets the line of its document. */
static bool read_json_stream(struct reading *reading)
{
    const struct text *contents = &reading->file->contents;
    const char *at = contents->data + (text_starts_with(contents->data, UTF8_BOM) ? 3 : 0);
    const char *end = contents->data + contents->size;
    const char *counted = at;
    size_t already_read = reading->documents;
    size_t line = 1;

    for (size_t i = 0; *(at += strspn(at, " \t\r\n")) == '{' || *at == '['; i++) {
        AUTO_JSON json_object *doc = NULL;
        const char *next = at;
        struct error ignored;

        /* --fix could not write back bytes that are not UTF-8. */
        if (!skim_parse_next(&next, end, NULL, &doc, &ignored) ||
            !text_is_utf8(at, (size_t)(next - at))) {
            break;
        }
        line += count_lines(counted, at);
        counted = at;
        if (i >= already_read) {
            read_document(reading, doc, line, &ignored);
        }
        at = next;
    }
    return at == end;
}

/* Of the line `last` and the one before, the first with a template action outside quotes and
 * comments; or 0. A parser often notices one line late. */
static size_t template_line(const char *text, size_t last)
{
    for (size_t line = 1; line <= last && *text != '\0'; line++) {
        size_t size = strcspn(text, "\n");
        size_t bare = strcspn(text, "\"'#\n");

        if (line + 1 >= last &&
            (memmem(text, bare, "{{", 2) != NULL || memmem(text, bare, "{%", 2) != NULL)) {
            return line;
        }
        text += size + (text[size] != '\0');
    }
    return 0;
}

void manifests_read(const struct file *file, const struct manifest_reader *reader)
{
    struct reading reading = {file, reader, 0};
    char *cause = NULL;
    struct error err;

    if (yaml_parse_stream(file->contents.data, file->contents.size, read_document, &reading,
                          &err) ||
        read_json_stream(&reading)) {
        return;
    }
    size_t line = strtoul(err.message + strlen("line "), &cause, 10);
    size_t action = template_line(file->contents.data, line);
    AUTO_FREE char *message =
        action > 0 ? text_format(UNRENDERED " (%s)", cause + 2) : text_copy(cause + 2);

    complain(&reading, action > 0 ? action : line, message);
}
