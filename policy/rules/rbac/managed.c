#include "policy/rules/rbac/managed.h"

#include "model/unordered.h"
#include "policy/finding.h"
#include "policy/owner.h"

const char *const managed_fields[] = {"rules", "aggregationRule", "subjects", NULL};

const struct profile *managed_profile(const struct config *config, const json_object *object)
{
    for (size_t i = 0; i < config->profile_count; i++) {
        if (profile_selects_rbac(&config->profiles[i], object)) {
            return &config->profiles[i];
        }
    }
    return NULL;
}

static bool label_names_manager(const char *key, const char *value)
{
    if (text_equal(key, MANAGED_BY_LABEL)) {
        return text_ends_with(value, "operator") || text_ends_with(value, "Operator");
    }
    return value != NULL && (text_equal(key, "olm.owner") || text_equal(key, GUARD_LABEL));
}

bool managed_label_is_mark(const struct config *config, const json_object *object, const char *key)
{
    const struct profile *profile = managed_profile(config, object);
    const char *value = object_label(object, key);

    return value != NULL &&
           (label_names_manager(key, value) || text_starts_with(key, "olm.owner.") ||
            (profile != NULL && names_match(&profile->rbac_labels.keys, key)));
}

bool managed_has_owner(const json_object *object, const json_object *reference)
{
    DOC_EACH_ITEM (item, object_owners(object)) {
        if (owner_same(reference, item.value)) {
            return true;
        }
    }
    return false;
}

char *managed_by(const struct config *config, const json_object *object)
{
    DOC_EACH_ITEM (reference, object_owners(object)) {
        if (owner_is_custom(config, reference.value)) {
            return object_title(doc_string_at(reference.value, "kind"), NULL,
                                doc_string_at(reference.value, "name"));
        }
    }
    const struct profile *profile = managed_profile(config, object);
    if (profile != NULL) {
        return text_copy(profile->name);
    }
    DOC_EACH_MEMBER (label, doc_at(object, "metadata", "labels")) {
        if (label_names_manager(label.key, doc_string(label.value))) {
            return text_copy(text_or(doc_string(label.value), label.key));
        }
    }
    return NULL;
}

char *managed_describe_difference(const json_object *found, const json_object *wanted)
{
    if (doc_is_empty(found) || doc_array(found) == NULL) {
        return text_format("%s instead of %s",
                           doc_is_empty(found) ? "empty" : finding_show(found).text,
                           finding_show(wanted).text);
    }
    /* A role can be long, so show only the items that differ. */
    AUTO_JSON json_object *missing = unordered_difference(wanted, found);
    AUTO_JSON json_object *extra = unordered_difference(found, wanted);
    if (doc_is_empty(missing) || doc_is_empty(extra)) {
        return text_format("%s %s", doc_is_empty(extra) ? "without" : "with an extra",
                           finding_show(doc_is_empty(extra) ? missing : extra).text);
    }
    return text_format("with %s instead of %s", finding_show(extra).text,
                       finding_show(missing).text);
}
