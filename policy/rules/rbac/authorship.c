#include "policy/rules/rbac/authorship.h"

#include <ctype.h>
#include <strings.h>

#include "model/object.h"
#include "model/unordered.h"
#include "policy/rules/rbac/managed.h"

static bool holds(const json_object *entry, const char *field)
{
    AUTO_FREE char *key = text_format("f:%s", field);

    return doc_at(entry, "fieldsV1", key) != NULL;
}

const json_object *authorship_by_hand(const json_object *object, const char *field)
{
    const json_object *manual = NULL;

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (holds(entry.value, field)) {
            if (!object_manager_is_by_hand(entry.value)) {
                return NULL;
            }
            manual = entry.value;
        }
    }
    return manual;
}

bool authorship_label_by_hand(const json_object *object, const char *key)
{
    AUTO_FREE char *field = text_format("f:%s", key);

    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (doc_at(entry.value, "fieldsV1", "f:metadata", "f:labels", field) != NULL &&
            object_manager_is_by_hand(entry.value)) {
            return true;
        }
    }
    return false;
}

bool authorship_is_held_by(const json_object *object, const char *field,
                           const char *manager_pattern)
{
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (holds(entry.value, field) &&
            text_matches(manager_pattern, doc_string_at(entry.value, "manager"))) {
            return true;
        }
    }
    return false;
}

static bool holds_mark(const struct config *config, const json_object *object,
                       const json_object *entry)
{
    DOC_EACH_MEMBER (label, doc_at(entry, "fieldsV1", "f:metadata", "f:labels")) {
        if (text_starts_with(label.key, "f:") && !text_equal(label.key + 2, GUARD_LABEL) &&
            managed_label_is_mark(config, object, label.key + 2)) {
            return true;
        }
    }
    return doc_at(entry, "fieldsV1", "f:metadata", "f:ownerReferences") != NULL;
}

bool authorship_has_operator(const struct config *config, const json_object *object,
                             const json_object *entry)
{
    const struct profile *profile = managed_profile(config, object);
    const char *manager = doc_string_at(entry, "manager");
    /* The other commands install and upgrade, which is no slip unless an operator is in sight. */
    bool edits = text_ends_with(manager, "-patch") || text_ends_with(manager, "-edit") ||
                 text_ends_with(manager, "-replace");

    DOC_EACH_ITEM (other, doc_at(object, "metadata", "managedFields")) {
        if (other.value != entry && (edits || !object_manager_is_by_hand(other.value)) &&
            holds_mark(config, object, other.value)) {
            return true;
        }
    }
    /* With no mark, the operator's entry may be gone. A profile that names the object vouches. */
    return edits && profile != NULL && names_match(&profile->rbac_names, object_name(object));
}

/* Only the first word of a manager's name lasts: terraform-provider-helm_v2.17.0_x5 has a version,
 * pulumi-kubernetes-31df3088 a hash, and Argo CD writes a role under two names. */
static bool is_same_tool(const char *a, const char *b)
{
    size_t size = 0;

    while (isalnum((unsigned char)a[size])) {
        size++;
    }
    return size > 0 && strncasecmp(a, b, size) == 0 && !isalnum((unsigned char)b[size]);
}

bool authorship_is_installer(const struct config *config, const json_object *object,
                             const char *manager)
{
    /* These sign what they install, so one program can take a release over from another. */
    static const struct {
        const char *annotation;
        const char *managers;
    } signatures[] = {
        {"meta.helm.sh/release-name", "*helm*"},
        {"argocd.argoproj.io/tracking-id", "argocd*"},
    };

    /* The API server's name for a client that gives none. */
    if (text_is_empty(manager) || text_equal(manager, "unknown")) {
        return false;
    }
    for (size_t i = 0; i < ARRAY_LEN(signatures); i++) {
        if (object_annotation(object, signatures[i].annotation) != NULL &&
            text_matches(signatures[i].managers, manager)) {
            return true;
        }
    }
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        bool made_it = holds_mark(config, object, entry.value);

        for (const char *const *field = managed_fields; *field != NULL; field++) {
            made_it |= holds(entry.value, *field);
        }
        if (made_it && !object_manager_is_by_hand(entry.value) &&
            is_same_tool(manager, text_or(doc_string_at(entry.value, "manager"), ""))) {
            return true;
        }
    }
    return false;
}

static bool is_untouched(const json_object *old, const json_object *entry)
{
    DOC_EACH_ITEM (before, doc_at(old, "metadata", "managedFields")) {
        if (doc_equal(doc_at(before.value, "manager"), doc_at(entry, "manager")) &&
            doc_equal(doc_at(before.value, "time"), doc_at(entry, "time"))) {
            return true;
        }
    }
    return false;
}

/* A request that names no manager, as Argo CD's `auth reconcile` is, gets one from its user agent.
 * Admission sees that only in the entry which the write has changed. */
const char *authorship_of_update(const struct subject *subject)
{
    if (subject->writer->field_manager != NULL) {
        return subject->writer->field_manager;
    }
    DOC_EACH_ITEM (entry, doc_at(subject->object, "metadata", "managedFields")) {
        bool wrote = !is_untouched(subject->old, entry.value);

        for (const char *const *field = managed_fields; *field != NULL; field++) {
            wrote |=
                holds(entry.value, *field) && !doc_is_empty(doc_at(subject->object, *field)) &&
                !unordered_equal(doc_at(subject->object, *field), doc_at(subject->old, *field));
        }
        if (wrote) {
            return doc_string_at(entry.value, "manager");
        }
    }
    return NULL;
}
