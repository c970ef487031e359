#include "policy/config/link.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"

#define AT(field) .offset = offsetof(struct link, field)

static bool read_field(const json_object *value, void *out, struct error *err)
{
    const char *names[MOST_POD_FIELDS] = {NULL};
    int index = 0;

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

static bool check_complete(const struct link *link, const json_object *seen, struct error *err)
{
    if (link->from == NULL || link->to == NULL) {
        return error_set(err, "a link needs `from` and `to`");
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
    DOC_EACH_MEMBER (owner, seen) {
        table_put(&out->seen, owner.key, text_copy(doc_print(owner.value)));
    }
    return check_complete(out, seen, err) || setting_blame(root, pointer, err);
}

void link_done(struct link *link)
{
    setting_done(link_settings, link);
    table_done(&link->seen);
}

bool link_names_kind(const struct link *link, const struct kind *kind)
{
    return link->kinds.given ? names_match(&link->kinds, kind->name) : !kind->is_optional;
}

bool link_names_workload(const struct link *link, const struct kind *kind, const char *name,
                         const char *owner_name)
{
    AUTO(names_done) struct names names = {0};

    if (!link_names_kind(link, kind)) {
        return false;
    }
    for (size_t i = 0; i < link->names.count; i++) {
        const char *pattern = link->names.patterns[i];
        const char *mark = strstr(pattern, OWNER_PLACEHOLDER);
        AUTO_FREE char *filled =
            mark == NULL ? NULL
                         : text_format("%.*s%s%s", (int)(mark - pattern), pattern,
                                       text_or(owner_name, ""), mark + strlen(OWNER_PLACEHOLDER));

        names_add(&names, text_or(filled, pattern));
    }
    return !link->names.given || names_match(&names, name);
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

json_object *link_seen_new(const struct link *link, const json_object *owner)
{
    AUTO_FREE char *key = link_owner_key_new(owner);

    return doc_parse_printed(table_get(&link->seen, key));
}

char *link_owner_key_new(const json_object *owner)
{
    const char *namespace = object_namespace(owner);

    return text_format("%s%s%s", text_or(namespace, ""), namespace != NULL ? "/" : "",
                       object_name(owner));
}
