#include "audit/files/manifests.h"

#include <strings.h>

#include "audit/files/unquoted.h"
#include "base/yaml/lines.h"
#include "policy/fields.h"

#define UNRENDERED \
    "this looks like a template that was never rendered; check the output of helm template"

struct reading {
    const struct origin *origin;
    struct manifests *manifests;
    struct report *report;
    /* The items of the document that is being read. kubectl prints its kind after them. */
    struct packed_list items;
    struct yaml_fault item_repeat; /* the first in an item that is no object */
};

void manifests_done(struct manifests *manifests)
{
    packed_list_done(&manifests->objects);
    origins_done(&manifests->origins);
}

static void complain(const struct reading *reading, size_t line, const char *message)
{
    origin_report_error(reading->origin, line, message, reading->report);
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
        if (strcasecmp(known->name, kind) == 0 && !api_group_is_custom(group)) {
            return true;
        }
    }
    return text_equal(group, RBAC_GROUP) || (group[0] == '\0' && strcasecmp(kind, "List") == 0);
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
    return fields_check(kind, object, pointer, err);
}

static bool is_manifest(const json_object *doc)
{
    bool has_version = doc_at(doc, "apiVersion") != NULL;
    bool has_kind = doc_at(doc, "kind") != NULL;

    return (has_version && has_kind) ||
           ((has_version || has_kind) && doc_at(doc, "metadata") != NULL);
}

bool manifests_are_in(const json_object *value)
{
    DOC_EACH_ITEM (item, value) {
        if (manifests_are_in(item.value)) {
            return true;
        }
    }
    return is_manifest(value);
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

static bool is_list(const json_object *value)
{
    return text_ends_with(doc_string_at(value, "kind"), "List") &&
           doc_array_at(value, "items") != NULL;
}

static void read_value(const struct reading *reading, json_object *value, size_t fallback_line)
{
    size_t line = line_or(value, "", fallback_line);
    AUTO_TEXT struct text pointer = {0};
    struct error err;

    if (is_list(value)) {
        DOC_EACH_ITEM (item, doc_at(value, "items")) {
            inherit_type(item.value, value);
            read_value(reading, item.value, line);
        }
    } else if (!is_manifest(value)) {
        DOC_EACH_ITEM (item, value) {
            read_value(reading, item.value, line);
        }
    } else if (is_sound(value, &pointer, &err) && unquoted_check_built_in(value, &pointer, &err)) {
        packed_list_add(&reading->manifests->objects, value, reading->origin, line);
    } else {
        complain(reading, line_or(value, text_string(&pointer), line), err.message);
    }
}

/* A key may repeat in what is no manifest, such as Helm values. */
static bool refuses_repeat(const struct reading *reading, const json_object *value,
                           const struct yaml_fault *repeat)
{
    bool is_refused =
        repeat->line > 0 && (doc_at(value, "kind") != NULL || doc_at(value, "metadata") != NULL);

    if (is_refused) {
        complain(reading, repeat->line, repeat->cause.message);
    }
    return is_refused;
}

static void hold_item(struct reading *reading, const struct yaml_part *item)
{
    if (refuses_repeat(reading, item->value, item->repeat)) {
        return;
    }
    if (item->repeat->line > 0 && reading->item_repeat.line == 0) {
        reading->item_repeat = *item->repeat;
    }
    packed_list_add(&reading->items, item->value, reading->origin, item->line);
}

/* Reads each as an object, or else puts them back in their document. */
static void release_items(struct reading *reading, json_object *doc)
{
    json_object *items = doc_array_at(doc, "items");

    for (size_t i = 0; i < reading->items.count; i++) {
        AUTO_FREE struct packed *packed = STEAL(reading->items.items[i]);
        size_t line = 0;
        AUTO_JSON json_object *item = packed_tree_new(packed, &line);

        if (is_list(doc)) {
            inherit_type(item, doc);
        }
        if (is_list(doc) || doc_array(doc) != NULL) {
            read_value(reading, item, line);
        } else if (items != NULL) {
            doc_append(items, STEAL(item));
        }
    }
}

static void read_part(void *context, const struct yaml_part *part)
{
    struct reading *reading = context;

    if (part->is_item) {
        hold_item(reading, part);
        return;
    }
    if (doc_object(part->value) == NULL && doc_array(part->value) == NULL) {
        complain(reading, part->line, "this is plain text, not a manifest");
    } else if (!refuses_repeat(reading, part->value,
                               part->repeat->line > 0 ? part->repeat : &reading->item_repeat)) {
        release_items(reading, part->value);
        read_value(reading, part->value, part->line);
    }
    packed_list_done(&reading->items);
    reading->item_repeat.line = 0;
}

/* Of the line `last` and the one before, the first with a template action outside quotes and
 * comments; or 0. A parser often notices one line late. */
static size_t template_line(const char *text, size_t last)
{
    for (size_t number = last > 1 ? last - 1 : last; number <= last; number++) {
        const char *line = text_line_at(text, number);
        size_t bare = strcspn(line, "\"'#\n");

        if (memmem(line, bare, "{{", 2) != NULL || memmem(line, bare, "{%", 2) != NULL) {
            return number;
        }
    }
    return 0;
}

static bool parse(struct reading *reading, struct text *contents, yaml_visit *visit)
{
    struct yaml_fault fault;

    if (yaml_parse_stream(contents, &reading->manifests->input, visit, reading, &fault)) {
        return true;
    }
    packed_list_done(&reading->items);
    size_t action = template_line(text_string(contents), fault.line);
    AUTO_FREE char *message =
        text_format(action > 0 ? UNRENDERED " (%s)" : "%s", fault.cause.message);
    complain(reading, action > 0 ? action : fault.line, message);
    return false;
}

void manifests_read(struct manifests *manifests, const struct origin *origin, struct text *contents,
                    struct report *report)
{
    parse(&(struct reading){origin, manifests, .report = report}, contents, read_part);
}

bool manifests_check_syntax(struct manifests *manifests, const struct origin *origin,
                            struct text *contents, struct report *report)
{
    return parse(&(struct reading){origin, manifests, .report = report}, contents, NULL);
}
