#include "report/survey/learn.h"

#include <ctype.h>

#include "base/json/skim.h"
#include "policy/family/memory.h"
#include "policy/links/learned.h"

void lessons_done(struct lessons *lessons)
{
    json_object_put(lessons->profiles);
    json_object_put(lessons->printed);
}

/* A profile with the name of another would replace it. */
static json_object *name_new(const struct config *config, const struct ancestor *ancestor)
{
    AUTO_TEXT struct text name = {0};

    text_printf(&name, "learned-%s.%s", ancestor->kind, ancestor->api.group);
    for (size_t i = 0; i < name.size; i++) {
        name.data[i] = (char)tolower((unsigned char)name.data[i]);
    }
    for (size_t number = 2, size = name.size; config_has_profile(config, name.data); number++) {
        text_truncate(&name, size);
        text_printf(&name, "-%zu", number);
    }
    return doc_string_new(name.data);
}

static json_object *links_of_kind(struct lessons *lessons, const struct subject *subject,
                                  const struct ancestor *ancestor)
{
    AUTO_FREE char *id = text_format("%s/%s", ancestor->api.group, ancestor->kind);
    json_object *profile = doc_ensure_object(lessons->profiles, id);

    if (doc_is_empty(profile)) {
        AUTO_JSON json_object *crd = NULL;

        lookup_schema(subject->lookup, ancestor->api.group, ancestor->kind, &crd);
        doc_set(profile, "name", name_new(subject->config, ancestor));
        json_object *owner = doc_ensure_object(profile, "owner");
        doc_set_string(owner, "group", ancestor->api.group);
        doc_set_string(owner, "kind", ancestor->kind);
        doc_set_string(owner, "resource", doc_string_at(crd, "spec", "names", "plural"));
    }
    return doc_ensure_array(profile, "links");
}

static bool is_about_same_slot(const struct profile_links *each, const struct subject *subject,
                               const json_object *link)
{
    return text_equal(each->link->to->name, doc_string_at(link, "to")) &&
           profile_links_cover_field(each, subject, each->link->to,
                                     doc_string_at(link, "container"));
}

/* A built-in profile's images and resources cannot tell when the owner drops its value. */
static bool is_covered(const struct subject *subject, const struct ancestor *ancestor,
                       const json_object *link)
{
    for (struct profile_links each = {subject->config, .ancestor = ancestor};
         profile_links_next(&each);) {
        if (is_about_same_slot(&each, subject, link) &&
            (each.link->exact || text_equal(each.link->from, doc_string_at(link, "from"))) &&
            (!each.profile->built_in || pod_field_is(each.link->to, FIELD_PLACEMENT))) {
            return true;
        }
    }
    return false;
}

static bool has_another_value(const struct table *by_owner, const char *owner,
                              const json_object *seen)
{
    const char *printed = doc_print(seen);

    TABLE_EACH (other, by_owner) {
        if (text_equal(other.value, printed) || text_equal(other.key, owner)) {
            continue;
        }
        AUTO_JSON json_object *value = skim_tree_new(other.value);
        if (!doc_equal(value, seen)) {
            return true;
        }
    }
    return false;
}

/* Whether the workload has given up the earlier value for the one that the link has now. */
static bool has_followed(const struct subject *subject, const struct pod_field *field,
                         const json_object *link, const json_object *earlier)
{
    for (struct slot slot = slot_before(field, subject->kind, subject->object); slot_next(&slot);) {
        if (text_equal(slot.container.name, doc_string_at(link, "container"))) {
            return !slot_holds(&slot, earlier) && slot_holds(&slot, doc_at(link, "seen"));
        }
    }
    return false;
}

/* What the config's tentative links say of one that holds now. */
struct precedent {
    bool has_this_owner;
    bool bears_it_out;
};

static void add_precedent(const struct subject *subject, const struct profile_links *each,
                          const char *owner, const json_object *link, struct precedent *precedent)
{
    if (each->link->to == NULL || !is_about_same_slot(each, subject, link) ||
        !text_equal(each->link->from, doc_string_at(link, "from"))) {
        return;
    }
    AUTO_JSON json_object *earlier = skim_tree_new(table_get(&each->link->seen, owner));

    precedent->has_this_owner |= earlier != NULL;
    precedent->bears_it_out |=
        has_another_value(&each->link->seen, owner, doc_at(link, "seen")) ||
        (earlier != NULL && has_followed(subject, each->link->to, link, earlier));
}

static struct precedent find_precedent(const struct subject *subject,
                                       const struct ancestor *ancestor, const char *owner,
                                       const json_object *link)
{
    struct precedent precedent = {0};

    PROFILES_EACH (profile, subject->config, ancestor->owner.reference) {
        ARRAY_EACH (known, profile->tentative_links.items, profile->tentative_links.count) {
            struct profile_links each = {NULL, ancestor, profile, known};

            add_precedent(subject, &each, owner, link, &precedent);
        }
    }
    return precedent;
}

static json_object *list_of_one_new(const char *item)
{
    json_object *list = doc_array_new();

    doc_append(list, doc_string_new(item));
    return list;
}

/* The key in `printed`. Workloads of one kind share a link, unless it is tentative. */
static char *id_new(const json_object *general, const char *state, bool with_name)
{
    struct text id = {0};

    for (const char *const *key = DOC_PATH("group", "owner", "from", "to", "kind", "container");
         *key != NULL; key++) {
        text_printf(&id, "%s ", doc_print(doc_at(general, *key)));
    }
    text_printf(&id, "%s %s", state, with_name ? doc_string_at(general, "name") : "");
    return id.data;
}

/* The link as it stands in the profile's list, which gets it if it is new. */
static json_object *ensure_printed(struct lessons *lessons, json_object *links,
                                   const json_object *general, bool is_tentative)
{
    AUTO_FREE char *id = id_new(general, is_tentative ? "tentative" : "certain", is_tentative);
    json_object *link = doc_ensure_object(lessons->printed, id);

    if (doc_is_empty(link)) {
        doc_set_string(link, "from", doc_string_at(general, "from"));
        doc_set_string(link, "to", doc_string_at(general, "to"));
        doc_set(link, "kinds", list_of_one_new(doc_string_at(general, "kind")));
        doc_set(link, "names", list_of_one_new(doc_string_at(general, "name")));
        if (doc_at(general, "container") != NULL) {
            doc_set(link, "containers", list_of_one_new(doc_string_at(general, "container")));
        }
        if (is_tentative) {
            doc_set_bool(link, "tentative", true);
        }
        doc_append(links, doc_share(link));
    }
    return link;
}

/* A link stays tentative only while its owners have one value, so the first speaks for all. */
static bool is_borne_out(const json_object *tentative, const char *owner, const json_object *seen)
{
    DOC_EACH_MEMBER (other, doc_at(tentative, "seen")) {
        if (!text_equal(other.key, owner)) {
            return !doc_equal(other.value, seen);
        }
    }
    return false;
}

/* A certain link takes the place of the tentative one, with all that it has seen. */
static json_object *make_certain(struct lessons *lessons, json_object *links,
                                 const json_object *general, const json_object *tentative)
{
    json_object *certain = ensure_printed(lessons, links, general, false);

    if (!doc_equal(doc_item(doc_at(certain, "names"), 0), doc_at(general, "name"))) {
        doc_append(doc_at(certain, "names"), doc_share(doc_at(general, "name")));
    }
    DOC_EACH_MEMBER (other, doc_at(tentative, "seen")) {
        doc_set(doc_ensure_object(certain, "seen"), other.key, doc_share(other.value));
    }
    for (size_t i = doc_count(links); tentative != NULL && i-- > 0;) {
        if (doc_item(links, i) == tentative) {
            json_object_array_del_idx(links, i, 1);
            break;
        }
    }
    return certain;
}

/* The link that now stands for this one, with the workload's name among its own. */
static json_object *print_link(struct lessons *lessons, json_object *links,
                               const json_object *general, bool is_tentative, const char *owner,
                               const json_object *seen)
{
    AUTO_FREE char *tentative_id = id_new(general, "tentative", true);
    AUTO_FREE char *certain_id = id_new(general, "certain", true);
    const json_object *tentative = doc_at(lessons->printed, tentative_id);

    if (doc_at(lessons->printed, certain_id) == NULL) {
        if (is_tentative && !is_borne_out(tentative, owner, seen)) {
            return ensure_printed(lessons, links, general, true);
        }
        doc_set(lessons->printed, certain_id,
                doc_share(make_certain(lessons, links, general, tentative)));
    }
    return doc_at(lessons->printed, certain_id);
}

static void add_lesson(struct lessons *lessons, struct lineage *lineage,
                       const struct ancestor *ancestor, const json_object *link)
{
    const json_object *seen = doc_at(link, "seen");
    AUTO_JSON json_object *general = learned_for_kind_new(lineage, link);
    AUTO_FREE char *owner = link_owner_key_new(ancestor->owner.object);
    struct precedent precedent = find_precedent(lineage->subject, ancestor, owner, link);
    bool is_tentative = learned_is_tentative(link) && !precedent.bears_it_out;
    const json_object *container = doc_at(general, "container");
    bool has_name = names_can_list(doc_string_at(general, "name")) &&
                    (container == NULL || names_can_list(doc_string(container)));

    if (!has_name || (is_tentative && precedent.has_this_owner)) {
        return;
    }
    json_object *links = links_of_kind(lessons, lineage->subject, ancestor);
    json_object *printed = print_link(lessons, links, general, is_tentative, owner, seen);

    doc_set(doc_ensure_object(printed, "seen"), owner, doc_share(seen));
}

/* The links of an owner's history are all tentative, and one may have seen several values. */
static void add_owner(struct lessons *lessons, const struct subject *subject)
{
    struct ancestor owner = {.api = object_api(subject->object),
                             .kind = doc_string_at(subject->object, "kind")};
    AUTO_JSON json_object *history = memory_lessons_new(subject);
    AUTO_FREE char *owner_key = link_owner_key_new(subject->object);

    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        AUTO_JSON json_object *general = doc_shallow_copy(link.value);
        json_object *seen = doc_object_new();

        doc_set_string(general, "group", owner.api.group);
        doc_set_string(general, "owner", owner.kind);
        for (const char *const *key = DOC_PATH("given", "had", "rewritten", "usual"); *key != NULL;
             key++) {
            if (doc_at(link.value, *key) != NULL) {
                doc_set(seen, *key, doc_share(doc_at(link.value, *key)));
            }
        }
        json_object *printed =
            ensure_printed(lessons, links_of_kind(lessons, subject, &owner), general, true);
        doc_append(doc_ensure_array(doc_ensure_object(printed, "seen"), owner_key), seen);
    }
}

void lessons_add(void *context, const struct subject *subject)
{
    struct lessons *lessons = context;

    if (lessons->profiles == NULL) {
        lessons->profiles = doc_object_new();
        lessons->printed = doc_object_new();
    }
    if (kind_is(subject->kind, KIND_OWNER)) {
        add_owner(lessons, subject);
        return;
    }
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    AUTO_JSON json_object *links = learned_links_new(&lineage);
    DOC_EACH_ITEM (link, links) {
        const struct ancestor *ancestor = learned_owner_of(&lineage, link.value);

        if (ancestor != NULL && !is_covered(subject, ancestor, link.value)) {
            add_lesson(lessons, &lineage, ancestor, link.value);
        }
    }
}

static void merge_link(struct lessons *lessons, const json_object *profile, const json_object *link)
{
    json_object *links = doc_at(profile, "links");
    struct doc_member first_seen = doc_member_first(doc_at(link, "seen"));
    AUTO_JSON json_object *general = doc_shallow_copy(link);
    bool is_of_history = text_starts_with(doc_string_at(link, "to"), "/");
    json_object *printed = NULL;

    doc_member_load(&first_seen);
    doc_set(general, "group", doc_share(doc_at(profile, "owner", "group")));
    doc_set(general, "owner", doc_share(doc_at(profile, "owner", "kind")));
    doc_set(general, "kind", doc_share(doc_item(doc_at(link, "kinds"), 0)));
    doc_set(general, "container", doc_share(doc_item(doc_at(link, "containers"), 0)));
    DOC_EACH_ITEM (name, doc_at(link, "names")) {
        doc_set(general, "name", doc_share(name.value));
        /* An owner of the same name is still another owner. */
        printed = is_of_history ? ensure_printed(lessons, links, general, true)
                                : print_link(lessons, links, general, learned_is_tentative(link),
                                             "", first_seen.value);
    }
    DOC_EACH_MEMBER (seen, doc_at(link, "seen")) {
        doc_set(doc_ensure_object(printed, "seen"), seen.key, doc_share(seen.value));
    }
}

void lessons_merge(struct lessons *lessons, const struct lessons *part)
{
    if (lessons->profiles == NULL) {
        *lessons = (struct lessons){doc_share(part->profiles), doc_share(part->printed)};
        return;
    }
    DOC_EACH_MEMBER (profile, part->profiles) {
        if (doc_at(lessons->profiles, profile.key) == NULL) {
            doc_set(lessons->profiles, profile.key, doc_shallow_copy(profile.value));
            doc_set(doc_at(lessons->profiles, profile.key), "links", doc_array_new());
        }
        DOC_EACH_ITEM (link, doc_at(profile.value, "links")) {
            merge_link(lessons, doc_at(lessons->profiles, profile.key), link.value);
        }
    }
}

json_object *lessons_config_new(const struct lessons *lessons)
{
    json_object *config = doc_object_new();

    doc_set_string(config, "apiVersion", "holdfast.dev/v1");
    doc_set_string(config, "kind", "Config");
    json_object *profiles = doc_ensure_array(config, "operators");
    DOC_EACH_MEMBER (profile, lessons->profiles) {
        doc_append(profiles, doc_share(profile.value));
    }
    return config;
}
