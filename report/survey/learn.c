#include "report/survey/learn.h"

#include <ctype.h>

#include "policy/family/memory.h"
#include "policy/links/learned.h"
#include "report/survey/learn_family.h"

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
        AUTO_JSON json_object *value = doc_parse_printed(other.value);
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

static struct precedent find_precedent(const struct subject *subject,
                                       const struct ancestor *ancestor, const char *owner,
                                       const json_object *link)
{
    struct precedent precedent = {0};

    for (struct profile_links each = {subject->config, ancestor, .only_tentative = true};
         profile_links_next(&each);) {
        if (!is_about_same_slot(&each, subject, link) ||
            !text_equal(each.link->from, doc_string_at(link, "from"))) {
            continue;
        }
        AUTO_JSON json_object *earlier = doc_parse_printed(table_get(&each.link->seen, owner));

        precedent.has_this_owner |= earlier != NULL;
        precedent.bears_it_out |=
            has_another_value(&each.link->seen, owner, doc_at(link, "seen")) ||
            (earlier != NULL && has_followed(subject, each.link->to, link, earlier));
    }
    return precedent;
}

static void add_name(json_object *printed, const char *key, const char *name)
{
    if (name != NULL && !doc_has_string(doc_at(printed, key), name)) {
        doc_append(doc_ensure_array(printed, key), doc_string_new(name));
    }
}

/* Workloads of one kind share a link, unless it is tentative. Past the end if there is none. */
static size_t index_of_printed(const json_object *links, const json_object *general,
                               bool is_tentative)
{
    DOC_EACH_ITEM (known, links) {
        if (doc_equal(doc_at(known.value, "from"), doc_at(general, "from")) &&
            doc_equal(doc_at(known.value, "to"), doc_at(general, "to")) &&
            doc_equal(doc_item(doc_at(known.value, "kinds"), 0), doc_at(general, "kind")) &&
            doc_equal(doc_item(doc_at(known.value, "containers"), 0),
                      doc_at(general, "container")) &&
            learned_is_tentative(known.value) == is_tentative &&
            (!is_tentative ||
             doc_has_string(doc_at(known.value, "names"), doc_string_at(general, "name")))) {
            return known.index;
        }
    }
    return doc_count(links);
}

static json_object *ensure_printed(json_object *links, const json_object *general,
                                   bool is_tentative)
{
    size_t index = index_of_printed(links, general, is_tentative);

    if (index == doc_count(links)) {
        json_object *link = doc_object_new();

        doc_set_string(link, "from", doc_string_at(general, "from"));
        doc_set_string(link, "to", doc_string_at(general, "to"));
        add_name(link, "kinds", doc_string_at(general, "kind"));
        doc_ensure_array(link, "names");
        add_name(link, "containers", doc_string_at(general, "container"));
        if (is_tentative) {
            doc_set_bool(link, "tentative", true);
        }
        doc_append(links, link);
    }
    json_object *printed = json_object_array_get_idx(links, index);
    add_name(printed, "names", doc_string_at(general, "name"));
    return printed;
}

/* Whether another owner has shown the link for certain, or with another value. */
static bool is_borne_out(const json_object *links, const json_object *general, const char *owner,
                         const json_object *seen)
{
    const json_object *certain = doc_item(links, index_of_printed(links, general, false));
    const json_object *tentative = doc_item(links, index_of_printed(links, general, true));

    if (doc_has_string(doc_at(certain, "names"), doc_string_at(general, "name"))) {
        return true;
    }
    /* A link stays tentative only while its owners have one value, so the first speaks for all. */
    DOC_EACH_MEMBER (other, doc_at(tentative, "seen")) {
        if (!text_equal(other.key, owner)) {
            return !doc_equal(other.value, seen);
        }
    }
    return false;
}

/* A certain link takes the place of the tentative one, with all that it has seen. */
static void print_link(json_object *links, const json_object *general, bool is_tentative,
                       const char *owner, const json_object *seen)
{
    json_object *all_seen = doc_ensure_object(ensure_printed(links, general, is_tentative), "seen");
    size_t index = index_of_printed(links, general, true);

    if (!is_tentative && index < doc_count(links)) {
        DOC_EACH_MEMBER (other, doc_at(doc_item(links, index), "seen")) {
            doc_set(all_seen, other.key, doc_share(other.value));
        }
        json_object_array_del_idx(links, index, 1);
    }
    doc_set(all_seen, owner, doc_share(seen));
}

static void add_lesson(struct lessons *lessons, struct lineage *lineage,
                       const struct ancestor *ancestor, const json_object *link)
{
    const json_object *seen = doc_at(link, "seen");
    AUTO_JSON json_object *general = learned_for_kind_new(lineage, link);
    AUTO_FREE char *owner = link_owner_key_new(ancestor->owner.object);
    struct precedent precedent = find_precedent(lineage->subject, ancestor, owner, link);
    bool is_tentative = learned_is_tentative(link) && !precedent.bears_it_out;

    if (is_tentative && precedent.has_this_owner) {
        return;
    }
    json_object *links = links_of_kind(lessons, lineage->subject, ancestor);
    print_link(links, general, is_tentative && !is_borne_out(links, general, owner, seen), owner,
               seen);
}

static void add_owner(struct lessons *lessons, const struct subject *subject)
{
    struct ancestor owner = {.api = api_version_split(doc_string_at(subject->object, "apiVersion")),
                             .kind = doc_string_at(subject->object, "kind")};
    AUTO_JSON json_object *history = memory_lessons_new(subject);

    if (!doc_is_empty(doc_at(history, "links"))) {
        learn_family_links(subject, history, links_of_kind(lessons, subject, &owner),
                           lessons->printed);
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

static void merge_link(json_object *links, const json_object *link)
{
    AUTO_JSON json_object *general = doc_shallow_copy(link);

    doc_set(general, "kind", doc_share(doc_item(doc_at(link, "kinds"), 0)));
    doc_set(general, "container", doc_share(doc_item(doc_at(link, "containers"), 0)));
    DOC_EACH_ITEM (name, doc_at(link, "names")) {
        doc_set(general, "name", doc_share(name.value));
        DOC_EACH_MEMBER (seen, doc_at(link, "seen")) {
            /* An owner of the same name is still another owner. */
            bool is_tentative =
                learned_is_tentative(link) && !is_borne_out(links, general, "", seen.value);

            print_link(links, general, is_tentative, seen.key, seen.value);
        }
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
        json_object *links = doc_at(lessons->profiles, profile.key, "links");
        DOC_EACH_ITEM (link, doc_at(profile.value, "links")) {
            if (!learn_family_merge(doc_string_at(profile.value, "owner", "kind"), link.value,
                                    part->printed, links, lessons->printed)) {
                merge_link(links, link.value);
            }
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
