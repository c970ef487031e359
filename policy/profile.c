#include "policy/profile.h"

#include <string.h>

#define AT(field) .offset = offsetof(struct profile, field)

static const struct setting owner_settings[] = {
    {"group", SETTING_STRING, AT(owner_group)},
    {"kind", SETTING_STRING, AT(owner_kind)},
    {"resource", SETTING_STRING, AT(owner_resource)},
    {0},
};

static const struct setting rbac_settings[] = {
    {"names", SETTING_NAMES, AT(rbac_names)},
    {"labels", SETTING_LABELS, AT(rbac_labels)},
    {"recordAnnotation", SETTING_STRING, AT(rbac_record_annotation)},
    {0},
};

static const char *const catch_all_names[] = {"auto", "never", NULL};

static const struct setting profile_settings[] = {
    {"name", SETTING_STRING, AT(name)},
    {"owner", SETTING_GROUP, .members = owner_settings},
    {"daemonSets", SETTING_NAMES, AT(daemon_sets)},
    {"nodeSelector", SETTING_POINTER, AT(node_selector)},
    {"tolerations", SETTING_POINTER, AT(tolerations)},
    {"extraNodeSelectorKeys", SETTING_NAMES, AT(extra_node_selector_keys)},
    {"catchAll", SETTING_CHOICE, AT(catch_all), .choices = catch_all_names},
    {"rbac", SETTING_GROUP, .members = rbac_settings},
    {"writers", SETTING_NAMES, AT(writers)},
    {0},
};

static bool check_complete(const struct profile *profile, struct error *err)
{
    if (text_is_empty(profile->name)) {
        return error_set(err, "a profile needs a name");
    }
    if (profile->owner_group != NULL && text_is_empty(profile->owner_kind)) {
        return error_set(err, "the owner has a group but no kind");
    }
    if (strchr(text_or(profile->owner_group, ""), '/') != NULL) {
        return error_set(err, "the owner's group \"%s\" has a version; leave it out",
                         profile->owner_group);
    }
    return true;
}

bool profile_read(const json_object *root, const char *pointer, struct profile *out,
                  struct error *err)
{
    return setting_read(root, pointer, profile_settings, out, err) &&
           (check_complete(out, err) || setting_blame(root, pointer, err));
}

void profile_done(struct profile *profile)
{
    setting_done(profile_settings, profile);
    *profile = (struct profile){0};
}

bool profile_has_owner(const struct profile *profile, const char *group, const char *kind)
{
    return profile->owner_kind != NULL && text_equal(profile->owner_kind, kind) &&
           (profile->owner_group == NULL || text_equal(profile->owner_group, group));
}

bool profile_covers(const struct profile *profile, const char *daemon_set_name)
{
    return profile->daemon_sets.count == 0 || names_match(&profile->daemon_sets, daemon_set_name);
}

bool profile_selects_rbac(const struct profile *profile, const json_object *object)
{
    const struct labels *wanted = &profile->rbac_labels;
    bool labelled = wanted->keys.count > 0;

    for (size_t i = 0; labelled && i < wanted->keys.count; i++) {
        const char *found = doc_string_at(object, "metadata", "labels", wanted->keys.patterns[i]);

        labelled = found != NULL && text_matches(wanted->values.patterns[i], found);
    }
    return labelled || names_match(&profile->rbac_names, doc_string_at(object, "metadata", "name"));
}
