#include "policy/config/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"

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

static const struct setting field_settings[] = {
    {"images", SETTING_LABELS, AT(image_fields), .check_name = setting_check_pointer},
    {"resources", SETTING_LABELS, AT(resource_fields), .check_name = setting_check_pointer},
    {"priorityClassName", SETTING_STRING, AT(priority_class_field),
     .check_name = setting_check_pointer},
    {0},
};

static const struct setting upgrade_settings[] = {
    {"operators", SETTING_NAMES, AT(operator_deployments)},
    {"imageVariables", SETTING_NAMES, AT(image_variables)},
    {"setImage", SETTING_BOOL, AT(sets_image)},
    {0},
};

static const char *const catch_all_names[] = {"auto", "never", NULL};
static const char *const default_when_names[] = {"absent", "empty", "unstored", NULL};

static const struct setting profile_settings[] = {
    {"name", SETTING_STRING, AT(name)},
    {"owner", SETTING_GROUP, .members = owner_settings},
    {"fields", SETTING_GROUP, .members = field_settings},
    {"upgrade", SETTING_GROUP, .members = upgrade_settings},
    {"nodeSelector", SETTING_STRING, AT(node_selector), .check_name = setting_check_pointer},
    {"tolerations", SETTING_STRING, AT(tolerations), .check_name = setting_check_pointer},
    {"defaultTolerations", .type = SETTING_CALLER},
    {"defaultWhen", SETTING_CHOICE, AT(default_when), .choices = default_when_names},
    {"extraTolerations", .type = SETTING_CALLER},
    {"extraNodeSelectorKeys", SETTING_NAMES, AT(extra_node_selector_keys)},
    {"catchAll", SETTING_CHOICE, AT(catch_all), .choices = catch_all_names},
    {"rbac", SETTING_GROUP, .members = rbac_settings},
    {"writers", SETTING_NAMES, AT(writers)},
    {"links", .type = SETTING_CALLER},
    {"ignoreLinks", SETTING_NAMES, AT(ignored_links)},
};

/* The keys above, and one for each kind of workload. */
struct profile_keys {
    struct setting table[ARRAY_LEN(profile_settings) + MOST_KINDS];
};

static struct profile_keys profile_keys(void)
{
    struct profile_keys keys = {{{0}}};
    size_t count = ARRAY_LEN(profile_settings);

    memcpy(keys.table, profile_settings, sizeof profile_settings);
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if (kind->profile_key != NULL) {
            keys.table[count++] =
                (struct setting){kind->profile_key, SETTING_NAMES,
                                 .offset = offsetof(struct profile, workloads) +
                                           kind_index(kind) * sizeof(struct names)};
        }
    }
    return keys;
}

/* Filled only to check a toleration: a misspelt one would match nothing, and so deny writes. */
struct toleration {
    char *key;
    char *value;
    int match;
    int effect;
};

static const char *const match_names[] = {"Equal", "Exists", "Gt", "Lt", NULL};
static const char *const effect_names[] = {"NoSchedule", "PreferNoSchedule", "NoExecute", NULL};

static bool check_seconds(const json_object *value, void *unused, struct error *err)
{
    (void)unused;
    return json_object_is_type(value, json_type_int) ||
           error_set(err, "it is %s, not a whole number", doc_print(value));
}

static const struct setting toleration_settings[] = {
    {"key", SETTING_STRING, .offset = offsetof(struct toleration, key)},
    {"operator", SETTING_CHOICE, offsetof(struct toleration, match), .choices = match_names},
    {"value", SETTING_STRING, .offset = offsetof(struct toleration, value)},
    {"effect", SETTING_CHOICE, offsetof(struct toleration, effect), .choices = effect_names},
    {"tolerationSeconds", SETTING_CUSTOM, .read = check_seconds},
    {0},
};

static bool check_toleration(const json_object *root, const char *pointer, void *unused,
                             struct error *err)
{
    struct toleration toleration = {0};
    bool is_read = setting_read(root, pointer, toleration_settings, &toleration, err);

    (void)unused;
    setting_done(toleration_settings, &toleration);
    if (is_read && doc_is_empty(pointer_get(root, pointer))) {
        error_write(err, "the toleration is empty");
        return setting_blame(root, pointer, err);
    }
    return is_read;
}

static bool read_tolerations(const json_object *root, const char *parent, const char *key,
                             char **out, struct error *err)
{
    const json_object *list = doc_at(pointer_get(root, parent), key);

    if (list != NULL) {
        *out = doc_is_empty(list) ? NULL : text_copy(doc_print(list));
    }
    return setting_read_list(root, parent, key, "tolerations", check_toleration, NULL, err);
}

static bool check_complete(const struct profile *profile, bool names_links, struct error *err)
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
    if (profile->tolerations == NULL && profile->default_tolerations != NULL) {
        return error_set(err, "defaultTolerations need a tolerations pointer");
    }
    if (names_links && text_is_empty(profile->owner_kind)) {
        return error_set(err, "links need the owner's kind");
    }
    /* Under any other link the workload may have more than its owner gives anyway. */
    for (size_t i = 0; i < profile->links.count; i++) {
        if (profile->links.items[i].to == POD_TOLERATIONS && profile->links.items[i].exact) {
            return true;
        }
    }
    return profile->extra_tolerations == NULL ||
           error_set(
               err, "extraTolerations need a tolerations pointer, or an exact link to tolerations");
}

static struct link *append_link(struct links *links)
{
    links->items = memory_grow(links->items, links->count, sizeof *links->items);
    return &links->items[links->count++];
}

static void links_done(struct links *links)
{
    for (size_t i = 0; i < links->count; i++) {
        link_done(&links->items[i]);
    }
    free(links->items);
}

static void add_shorthand(struct profile *profile, const struct pod_field *to, const char *from,
                          const char *container)
{
    if (from == NULL) {
        return;
    }
    struct link *link = append_link(&profile->links);
    *link = (struct link){text_copy(from), to, .exact = true, .is_shorthand = true};
    if (container != NULL) {
        names_add(&link->containers, container);
        link->containers.given = true;
    }
}

static bool has_only_links(const json_object *keys)
{
    size_t link_keys =
        (size_t)(doc_at(keys, "links") != NULL) + (doc_at(keys, "ignoreLinks") != NULL);

    return link_keys > 0 && doc_count(keys) == link_keys + 2;
}

static void add_shorthands(struct profile *profile)
{
    const struct labels *images = &profile->image_fields;
    const struct labels *resources = &profile->resource_fields;

    add_shorthand(profile, POD_NODE_SELECTOR, profile->node_selector, NULL);
    add_shorthand(profile, POD_TOLERATIONS, profile->tolerations, NULL);
    add_shorthand(profile, POD_PRIORITY_CLASS, profile->priority_class_field, NULL);
    for (size_t i = 0; i < images->keys.count; i++) {
        add_shorthand(profile, POD_IMAGE, images->values.patterns[i], images->keys.patterns[i]);
    }
    for (size_t i = 0; i < resources->keys.count; i++) {
        add_shorthand(profile, POD_RESOURCES, resources->values.patterns[i],
                      resources->keys.patterns[i]);
    }
}

static void seen_by_free(void *value)
{
    free(((struct seen_by *)value)->links);
    free(value);
}

static void index_by_seen_owner(struct profile *profile, const struct links *links)
{
    profile->by_seen_owner.free_value = seen_by_free;
    ARRAY_EACH (link, links->items, links->count) {
        TABLE_EACH (owner, &link->seen) {
            struct seen_by *seen_by = table_get(&profile->by_seen_owner, owner.key);

            if (seen_by == NULL) {
                seen_by = memory_new(sizeof *seen_by);
                table_put(&profile->by_seen_owner, owner.key, seen_by);
            }
            seen_by->links = memory_grow(seen_by->links, seen_by->count, sizeof(struct link *));
            seen_by->links[seen_by->count++] = link;
        }
    }
}

struct seen_by profile_seen_by(const struct profile *profile, const char *owner_key)
{
    const struct seen_by *seen_by = table_get(&profile->by_seen_owner, owner_key);

    return seen_by != NULL ? *seen_by : (struct seen_by){0};
}

json_object *profile_seen_links_new(const struct profile *profile, const json_object *owner)
{
    AUTO_FREE char *key = link_owner_key_new(owner);
    struct seen_by seen_by = profile_seen_by(profile, key);
    json_object *list = doc_array_new();

    for (size_t i = 0; i < seen_by.count; i++) {
        const struct link *link = seen_by.links[i];
        AUTO_JSON json_object *seen = link->place != NULL ? link_seen_new(link, owner) : NULL;

        DOC_EACH_ITEM (digests, seen) {
            json_object *whole = doc_shallow_copy(doc_object(digests.value));

            doc_set_string(whole, "from", link->from);
            doc_set_string(whole, "to", link->place);
            doc_set_string(whole, "kind", link->kinds.patterns[0]);
            doc_set_string(whole, "name", link->names.patterns[0]);
            doc_append(list, whole);
        }
    }
    return list;
}

static bool add_link(const json_object *root, const char *pointer, void *context, struct error *err)
{
    struct profile *profile = context;
    struct link link;
    bool is_read = link_read(root, pointer, &link, err);

    /* A link to a whole child says only what was seen. */
    *append_link(link.tentative || text_equal(link.place, "/") ? &profile->tentative_links
                 : link.place != NULL                          ? &profile->place_links
                                                               : &profile->links) = link;
    return is_read;
}

static bool read_keys(const json_object *root, const char *pointer, struct profile *out,
                      struct error *err)
{
    return setting_read(root, pointer, profile_keys().table, out, err) &&
           read_tolerations(root, pointer, "defaultTolerations", &out->default_tolerations, err) &&
           read_tolerations(root, pointer, "extraTolerations", &out->extra_tolerations, err);
}

static bool mentions(const json_object *keys, const char *key)
{
    return doc_object(keys) != NULL && json_object_object_get_ex(keys, key, NULL);
}

static bool names_any_workloads(const json_object *keys)
{
    bool names = false;

    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        names |= kind->profile_key != NULL && mentions(keys, kind->profile_key);
    }
    return names;
}

/* What a profile takes from a built-in one that it would hide. Pointers that were confirmed for
 * some workloads could deny the writes of others, while `catchAll: never` can do no harm. */
static json_object *inherited_new(const json_object *keys, const json_object *built_in)
{
    const json_object *owner = doc_at(keys, "owner");
    const json_object *group = doc_at(owner, "group");
    bool replaces = doc_equal(doc_at(keys, "name"), doc_at(built_in, "name"));
    bool has_kind = doc_equal(doc_at(owner, "kind"), doc_at(built_in, "owner", "kind"));
    bool has_group = doc_equal(group, doc_at(built_in, "owner", "group"));

    if (owner != NULL ? !has_kind || (group != NULL && !has_group)
                      : !replaces || doc_count(keys) == 1) {
        return NULL;
    }
    bool extends = has_group && !replaces && !names_any_workloads(keys) && !has_only_links(keys);
    bool moves_tolerations =
        mentions(keys, "tolerations") &&
        !doc_equal(doc_at(keys, "tolerations"), doc_at(built_in, "tolerations"));
    json_object *inherited = doc_object_new();

    DOC_EACH_MEMBER (member, built_in) {
        const char *key = member.key;
        /* The built-in profile goes on guarding its own roles. */
        bool stays = text_equal(key, "rbac") || text_equal(key, "writers") ||
                     (moves_tolerations && text_ends_with(key, "Tolerations"));

        if ((!mentions(keys, key) || text_equal(key, "upgrade")) &&
            (text_equal(key, "catchAll") || text_equal(key, "owner") || (extends && !stays))) {
            doc_set(inherited, key, doc_share(member.value));
        }
    }
    return inherited;
}

bool profile_inherit(const json_object *keys, const json_object *built_ins, struct profile *out,
                     struct error *err)
{
    AUTO_JSON json_object *base = NULL;

    DOC_EACH_ITEM (built_in, built_ins) {
        base = base != NULL ? base : inherited_new(keys, built_in.value);
    }
    return read_keys(base, "", out, err);
}

bool profile_read(const json_object *root, const char *pointer, struct profile *out,
                  struct error *err)
{
    const json_object *keys = pointer_get(root, pointer);

    if (!read_keys(root, pointer, out, err)) {
        return false;
    }
    out->has_only_links = has_only_links(keys);
    add_shorthands(out);
    if (!setting_read_list(root, pointer, "links", "links", add_link, out, err)) {
        return false;
    }
    index_by_seen_owner(out, &out->place_links);
    index_by_seen_owner(out, &out->tentative_links);
    return check_complete(out, doc_at(keys, "links") != NULL || out->ignored_links.given, err) ||
           setting_blame(root, pointer, err);
}

void profile_done(struct profile *profile)
{
    links_done(&profile->links);
    links_done(&profile->place_links);
    links_done(&profile->tentative_links);
    table_done(&profile->by_seen_owner);
    setting_done(profile_keys().table, profile);
    free(profile->default_tolerations);
    free(profile->extra_tolerations);
    *profile = (struct profile){0};
}

bool profile_has_owner(const struct profile *profile, const char *group, const char *kind)
{
    return profile->owner_kind != NULL && text_equal(profile->owner_kind, kind) &&
           (profile->owner_group == NULL || text_equal(profile->owner_group, group));
}

bool profile_names_workloads(const struct profile *profile, const struct kind *kind)
{
    return profile->workloads[kind_index(kind)].count > 0;
}

bool profile_covers(const struct profile *profile, const struct kind *kind, const char *name)
{
    return profile_names_workloads(profile, kind)
               ? names_match(&profile->workloads[kind_index(kind)], name)
               : !kind->profiles_must_name;
}

bool profile_places(const struct profile *profile, const struct kind *kind)
{
    return kind_is(kind, KIND_PER_NODE) ||
           (kind->profiles_must_name && profile_names_workloads(profile, kind));
}

bool profile_link_covers(const struct profile *profile, const struct link *link,
                         const struct kind *kind, const char *name, const char *owner_name)
{
    if (!link->is_shorthand) {
        return link_names_workload(link, kind, name, owner_name);
    }
    return profile_covers(profile, kind, name) &&
           (!pod_field_is(link->to, FIELD_PLACEMENT) || profile_places(profile, kind));
}

bool profile_takes_default(const struct profile *profile, const json_object *owner)
{
    const json_object *listed = pointer_get(owner, profile->tolerations);

    switch (profile->default_when) {
    case DEFAULT_WHEN_EMPTY:
        return doc_is_empty(listed);
    case DEFAULT_WHEN_UNSTORED:
        /* A stored owner shows the default of the CRD that is installed, which may be another. */
        return listed == NULL && text_is_empty(doc_string_at(owner, "metadata", "uid"));
    default:
        return listed == NULL;
    }
}

bool profile_maps_fields(const struct profile *profile)
{
    return profile->priority_class_field != NULL ||
           profile->image_fields.keys.count + profile->resource_fields.keys.count > 0;
}

bool profile_selects_rbac(const struct profile *profile, const json_object *object)
{
    return (profile->rbac_labels.keys.count > 0 && labels_select(&profile->rbac_labels, object)) ||
           names_match(&profile->rbac_names, doc_string_at(object, "metadata", "name"));
}
