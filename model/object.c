#include "model/object.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json/pointer.h"

struct api_version api_version_split(const char *api_version)
{
    const char *whole = text_or(api_version, "");
    const char *slash = strchr(whole, '/');
    struct api_version parts;
    size_t size = slash != NULL ? (size_t)(slash - whole) : 0;

    size = size < sizeof parts.group ? size : sizeof parts.group - 1;
    memcpy(parts.group, whole, size);
    parts.group[size] = '\0';
    parts.version = slash != NULL ? slash + 1 : whole;
    return parts;
}

struct api_version object_api(const json_object *object)
{
    return api_version_split(doc_string_at(object, "apiVersion"));
}

bool api_group_is_custom(const char *group)
{
    /* A list, since CRDs such as the Gateway API's also end in k8s.io. */
    static const char *const built_in[] = {
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "certificates.k8s.io",
        "coordination.k8s.io",
        "discovery.k8s.io",
        "events.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "networking.k8s.io",
        "node.k8s.io",
        RBAC_GROUP,
        "resource.k8s.io",
        "scheduling.k8s.io",
        "storage.k8s.io",
        NULL,
    };

    return strchr(group, '.') != NULL &&
           !(text_ends_with(group, ".k8s.io") && text_matches_any(built_in, group));
}

bool object_is_custom(const json_object *object)
{
    return api_group_is_custom(object_api(object).group);
}

const char *object_name(const json_object *object)
{
    const json_object *metadata = doc_at(object, "metadata");
    const char *name = doc_string_at(metadata, "name");

    return text_is_empty(name) ? text_or(doc_string_at(metadata, "generateName"), "") : name;
}

const char *object_namespace(const json_object *object)
{
    return text_or(doc_string_at(object, "metadata", "namespace"), NULL);
}

const char *object_label(const json_object *object, const char *key)
{
    return doc_string_at(object, "metadata", "labels", key);
}

const char *object_annotation(const json_object *object, const char *key)
{
    return doc_string_at(object, "metadata", "annotations", key);
}

const json_object *object_condition(const json_object *object, const char *type)
{
    DOC_EACH_ITEM (condition, doc_at(object, "status", "conditions")) {
        if (text_equal(doc_string_at(condition.value, "type"), type)) {
            return condition.value;
        }
    }
    return NULL;
}

int64_t object_version(const json_object *object)
{
    return strtoll(text_or(doc_string_at(object, "metadata", "resourceVersion"), "0"), NULL, 10);
}

int64_t object_observed_generation(const json_object *object)
{
    int64_t observed = doc_int_at(object, "status", "observedGeneration");

    DOC_EACH_ITEM (condition, doc_at(object, "status", "conditions")) {
        int64_t its = doc_int_at(condition.value, "observedGeneration");

        observed = its > observed ? its : observed;
    }
    return observed;
}

char *object_complaint_new(const json_object *object)
{
    DOC_EACH_ITEM (condition, doc_at(object, "status", "conditions")) {
        const char *type = doc_string_at(condition.value, "type");
        const char *status = doc_string_at(condition.value, "status");
        const char *const *bad =
            text_equal(status, "True")
                ? DOC_PATH("Degraded", "Failed", "Error", "Stalled", "Invalid*")
                : DOC_PATH("Ready", "Available", "Reconciled", "Synced", "Valid");

        if (type != NULL && (text_equal(status, "True") || text_equal(status, "False")) &&
            text_matches_any(bad, type)) {
            return text_format("%s=%s (%.100s): %.300s", type, status,
                               text_or(doc_string_at(condition.value, "reason"), "no reason"),
                               text_or(doc_string_at(condition.value, "message"), "no message"));
        }
    }
    return NULL;
}

bool object_is_terminating(const json_object *object)
{
    return doc_at(object, "metadata", "deletionTimestamp") != NULL;
}

json_object *object_owners(const json_object *object)
{
    return doc_at(object, "metadata", "ownerReferences");
}

/* Keeps that a map is there, and none of its members. */
static const struct shape presence[] = {{"*", skim_drop}, {0}};

const struct shape object_write_times_shape[] = {
    {"time", NULL},
    {"manager", NULL},
    {"subresource", NULL},
    {"fieldsV1", SHAPE({"f:spec", presence}, {"f:data", presence}, {"f:binaryData", presence})},
    {0},
};

time_t object_last_write(const json_object *object, const char *field)
{
    time_t latest = 0;
    time_t written = 0;

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (doc_at(entry.value, "fieldsV1", field) != NULL &&
            clock_parse(doc_string_at(entry.value, "time"), &written) && written > latest) {
            latest = written;
        }
    }
    return latest;
}

bool object_ignores(const json_object *object, const char *rule_name)
{
    const char *word = text_or(object_annotation(object, IGNORE_ANNOTATION), "");

    while (*word != '\0') {
        size_t size = strcspn(word, IGNORE_SEPARATORS);

        if (size == strlen(rule_name) && text_starts_with(word, rule_name)) {
            return true;
        }
        word += size + strspn(word + size, IGNORE_SEPARATORS);
    }
    return false;
}

static json_object *typed_new(const char *api_version, const char *kind)
{
    json_object *object = doc_object_new();

    doc_set_string(object, "apiVersion", api_version);
    doc_set_string(object, "kind", kind);
    return object;
}

static void set_identity(json_object *map, const char *namespace, const char *name, const char *uid)
{
    doc_set_string(map, "namespace", namespace);
    doc_set_string(map, "name", name);
    doc_set_string(map, "uid", uid);
}

json_object *object_new(const char *api_version, const char *kind, const char *namespace,
                        const char *name)
{
    json_object *object = typed_new(api_version, kind);

    set_identity(doc_ensure_object(object, "metadata"), namespace, name, NULL);
    return object;
}

void object_add_owner(json_object *object, const char *api_version, const char *kind,
                      const char *name, const char *uid)
{
    json_object *reference = typed_new(api_version, kind);

    set_identity(reference, NULL, name, uid);
    doc_append(doc_ensure_array(doc_ensure_object(object, "metadata"), "ownerReferences"),
               reference);
}

json_object *object_reference_new(const json_object *object)
{
    json_object *reference =
        typed_new(doc_string_at(object, "apiVersion"), doc_string_at(object, "kind"));

    set_identity(reference, object_namespace(object), object_name(object),
                 doc_string_at(object, "metadata", "uid"));
    return reference;
}

static bool patch_adds(const json_object *patch, const char *path)
{
    DOC_EACH_ITEM (operation, patch) {
        if (text_equal(doc_string_at(operation.value, "path"), path)) {
            return true;
        }
    }
    return false;
}

void object_patch_annotation(const json_object *object, const char *metadata_path, const char *key,
                             const char *value, json_object *patch)
{
    AUTO_FREE char *annotations = pointer_join(metadata_path, "annotations");
    AUTO_FREE char *path = pointer_join(annotations, key);

    if (pointer_get(object, metadata_path) == NULL && !patch_adds(patch, metadata_path)) {
        patch_append(patch, "add", metadata_path, doc_object_new());
    }
    if (pointer_get(object, annotations) == NULL && !patch_adds(patch, annotations)) {
        patch_append(patch, "add", annotations, doc_object_new());
    }
    patch_append(patch, "add", path, doc_printable_new(value));
}

char *object_title(const char *kind, const char *namespace, const char *name)
{
    return text_format("%s %s%s%s", text_or(kind, "object"), text_or(namespace, ""),
                       text_is_empty(namespace) ? "" : "/", text_or(name, "(unnamed)"));
}

char *object_title_of(const json_object *object)
{
    return object_title(doc_string_at(object, "kind"), object_namespace(object),
                        object_name(object));
}

const json_object *object_controller(const json_object *object)
{
    const json_object *references = doc_array(object_owners(object));

    DOC_EACH_ITEM (item, references) {
        if (doc_count(references) == 1 || doc_true_at(item.value, "controller")) {
            return item.value;
        }
    }
    return NULL;
}

char *object_held_pointer_new(const char *field_pointer)
{
    struct text pointer = {0};

    text_append(&pointer, "/fieldsV1");
    for (const char *at = field_pointer; *at != '\0'; at++) {
        text_append_bytes(&pointer, at, 1);
        text_append(&pointer, *at == '/' ? "f:" : "");
    }
    return text_steal(&pointer);
}

const json_object *object_held_by(const json_object *entry, const char *pointer)
{
    AUTO_FREE char *held = object_held_pointer_new(pointer);

    return pointer_get(entry, held);
}

bool object_manager_is_by_hand(const json_object *entry)
{
    /* Wrappers and version managers rename the binary, as in .kubectl-wrapped or kubectl.exe. */
    return text_matches_any(DOC_PATH("kubectl*", ".kubectl*", "oc", "oc.exe", "oc-*", ".oc*"),
                            doc_string_at(entry, "manager"));
}
