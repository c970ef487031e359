#include "policy/rules/rbac/authorship.h"

#include "model/object.h"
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

static bool is_held_by(const json_object *object, const char *field, const char *manager_pattern)
{
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (holds(entry.value, field) &&
            text_matches(manager_pattern, doc_string_at(entry.value, "manager"))) {
            return true;
        }
    }
    return false;
}

bool authorship_is_aggregation(const json_object *object, const char *field)
{
    return is_held_by(object, field, "clusterrole-aggregation-controller");
}

bool authorship_is_known(const json_object *object, const char *field)
{
    return is_held_by(object, field, "*");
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
