#include "policy/config/link.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"
#include "base/json/skim.h"

#define AT(field) .offset = offsetof(struct link, field)

static bool read_field(const json_object *value, void *out, struct error *err)
{
    const char *names[MOST_POD_FIELDS] = {NULL};
    int index = 0;

    if (text_starts_with(doc_string(value), "/")) {
        return setting_check_pointer(doc_string(value), err);
    }
    for (size_t i = 0; pod_fields[i].name != NULL; i++) {
        names[i] = pod_fields[i].name;
    }
    bool is_known = setting_choose(value, names, &index, err);
    *(const struct pod_field **)out = &pod_fields[index];
    return is_known;
}

static const struct setting link_settings[] = {
    {"from", SETTING_STRING, AT(from), .check_name = setting_check_pointer},
    {"to", SETTING_CUSTOM, AT(to), .read = read_field},
    {"kinds", SETTING_NAMES, AT(kinds)},
    {"names", SETTING_NAMES, AT(names)},
    {"containers", SETTING_NAMES, AT(containers)},
    {"exact", SETTING_BOOL, AT(exact)},
    {"tentative", SETTING_BOOL, AT(tentative)},
    {"seen", .type = SETTING_CALLER},
    {0},
};

static bool check_kinds(const struct link *link, struct error *err)
{
    const char *known[MOST_KINDS] = {NULL};
    size_t count = 0;

    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        known[count] = kind_is(kind, KIND_WORKLOAD) ? kind->name : NULL;
        count += known[count] != NULL;
    }
    return names_check_spelling(&link->kinds, known, "kind of workload", err) ||
           error_wrap(err, "kinds");
}

static bool check_seen(const struct link *link, const json_object *seen, struct error *err)
{
    if (seen != NULL && doc_object(seen) == NULL) {
        return error_set(err, "seen: expected a map from owners to values, found %s",
                         doc_type_name(seen));
    }
    DOC_EACH_MEMBER (owner, seen) {
        AUTO_JSON json_object *value = NULL;

        if (!pod_field_read(link->to, "", owner.value, &value)) {
            return error_set(err, "seen: the value of %s is not %s", owner.key,
                             link->to->type_name);
        }
    }
    return true;
}

/* Any custom kind may be a child, so only what is nearly one of Kubernetes' own is refused. */
static bool check_near_miss(const struct link *link, const struct kind *kind, struct error *err)
{
    for (size_t i = 0;
         i < link->kinds.count && !link->tentative && strlen(kind->name) > strlen("Role"); i++) {
        const char *name = link->kinds.patterns[i];

        if (!text_equal(name, kind->name) && strpbrk(name, "*!") == NULL &&
            text_distance(name, kind->name) <= 1) {
            return error_set(err, "kinds: \"%s\" is no kind; the nearest is %s", name, kind->name);
        }
    }
    return true;
}

static bool check_place(const struct link *link, const json_object *seen, struct error *err)
{
    if (link->exact || link->containers.given || link->kinds.count == 0) {
        return error_set(err,
                         "a link to a pointer needs `kinds`, and takes no `exact` or `containers`");
    }
    if (link->tentative && doc_is_empty(doc_object(seen))) {
        return error_set(err, "a tentative link needs `seen`");
    }
    for (const struct kind *kind = child_kinds; kind->name != NULL; kind++) {
        if (!check_near_miss(link, kind, err)) {
            return false;
        }
    }
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if (!check_near_miss(link, kind, err)) {
            return false;
        }
    }
    DOC_EACH_MEMBER (owner, seen) {
        if (doc_object(doc_item(owner.value, 0)) == NULL || link->kinds.count != 1 ||
            link->names.count != 1) {
            return error_set(
                err, "seen: expected what holdfast learn prints, for one kind and one name");
        }
    }
    return true;
}

static bool check_complete(const struct link *link, const json_object *seen, struct error *err)
{
    if (link->from == NULL || (link->to == NULL && link->place == NULL)) {
        return error_set(err, "a link needs `from` and `to`");
    }
    if (link->place != NULL) {
        return check_place(link, seen, err);
    }
    if (link->containers.given != pod_field_is(link->to, FIELD_IN_CONTAINER)) {
        return error_set(err, "a link to %s %s `containers`", link->to->name,
                         link->containers.given ? "takes no" : "needs");
    }
    if (link->tentative && (link->exact || doc_is_empty(seen))) {
        return error_set(err, "a tentative link needs `seen`, and cannot be `exact`");
    }
    return check_kinds(link, err) && check_seen(link, seen, err);
}

bool link_read(const json_object *root, const char *pointer, struct link *out, struct error *err)
{
    const json_object *seen = doc_at(pointer_get(root, pointer), "seen");

    *out = (struct link){.seen.free_value = free};
    if (!setting_read(root, pointer, link_settings, out, err)) {
        return false;
    }
    if (out->to == NULL) {
        out->place = text_copy(doc_string_at(pointer_get(root, pointer), "to"));
    }
    DOC_EACH_MEMBER (owner, seen) {
        table_put(&out->seen, owner.key, text_copy(doc_print(owner.value)));
    }
    return check_complete(out, seen, err) || setting_blame(root, pointer, err);
}

void link_done(struct link *link)
{
    setting_done(link_settings, link);
    free(link->place);
    table_done(&link->seen);
}

bool link_names_kind(const struct link *link, const struct kind *kind)
{
    return link->kinds.given ? names_match(&link->kinds, kind->name) : !kind->is_optional;
}

bool link_names_child(const struct link *link, const char *name, const char *owner_name)
{
    return !link->names.given || names_match_under(&link->names, name, text_or(owner_name, ""));
}

bool link_names_workload(const struct link *link, const struct kind *kind, const char *name,
                         const char *owner_name)
{
    return link_names_kind(link, kind) && link_names_child(link, name, owner_name);
}

bool link_names_container(const struct link *link, const char *name)
{
    return !link->containers.given || names_match(&link->containers, name);
}

char *link_name_pattern_new(const char *name, const char *owner_name)
{
    size_t size = strlen(owner_name);

    for (const char *at = size > 0 ? strstr(name, owner_name) : NULL; at != NULL;
         at = strstr(at + 1, owner_name)) {
        if ((at == name || at[-1] == '-') && (at[size] == '\0' || at[size] == '-')) {
            return text_format("%.*s" OWNER_PLACEHOLDER "%s", (int)(at - name), name, at + size);
        }
    }
    return text_copy(name);
}

bool link_name_has_owners(const char *name, const char *owner_name)
{
    AUTO_FREE char *pattern = link_name_pattern_new(name, owner_name);

    return !text_equal(pattern, name);
}

struct words link_name_words(const char *name, const char *owner_name)
{
    AUTO_FREE char *pattern = link_name_pattern_new(name, owner_name);
    AUTO_FREE char *rest = names_filled_new(pattern, "-");

    return words_of(rest);
}

json_object *link_seen_new(const struct link *link, const json_object *owner)
{
    AUTO_FREE char *key = link_owner_key_new(owner);

    return skim_tree_new(table_get(&link->seen, key));
}

char *link_owner_key_new(const json_object *owner)
{
    const char *namespace = object_namespace(owner);

    return text_format("%s%s%s", text_or(namespace, ""), namespace != NULL ? "/" : "",
                       object_name(owner));
}
