#include "audit/survey/learn.h"

#include <ctype.h>

#include "policy/links/learned.h"

void lessons_done(struct lessons *lessons)
{
    json_object_put(lessons->profiles);
    json_object_put(lessons->tentative);
}

static bool is_taken(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->profile_count; i++) {
        if (text_equal(config->profiles[i].name, name)) {
            return true;
        }
    }
    return false;
}

/* A profile with the name of another would replace it. */
static json_object *name_new(const struct config *config, const struct ancestor *ancestor)
{
    AUTO_TEXT struct text name = {0};

    text_printf(&name, "learned-%s.%s", ancestor->kind, ancestor->api.group);
    for (size_t i = 0; i < name.size; i++) {
        name.data[i] = (char)tolower((unsigned char)name.data[i]);
    }
    for (size_t number = 2, size = name.size; is_taken(config, name.data); number++) {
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
        struct lookup_key key =
            lookup_key_about_kind(LOOKUP_SCHEMA, ancestor->api.group, ancestor->kind);
        AUTO_JSON json_object *crd = NULL;
        struct error ignored;

        lookup_get(subject->lookup, &key, &crd, &ignored);
        doc_set(profile, "name", name_new(subject->config, ancestor));
        json_object *owner = doc_ensure_object(profile, "owner");
        doc_set_string(owner, "group", ancestor->api.group);
        doc_set_string(owner, "kind", ancestor->kind);
        doc_set_string(owner, "resource", doc_string_at(crd, "spec", "names", "plural"));
    }
    return doc_ensure_array(profile, "links");
}

/* A built-in profile's images and resources cannot tell when the owner drops its value. */
static bool is_covered(const struct subject *subject, const struct ancestor *ancestor,
                       const json_object *link)
{
    for (struct profile_links each = {subject->config, .ancestor = ancestor};
         profile_links_next(&each);) {
        if (text_equal(pod_field_names[each.link->to], doc_string_at(link, "to")) &&
            (each.link->exact || text_equal(each.link->from, doc_string_at(link, "from"))) &&
            (!each.profile->built_in || pod_field_is_of_placement(each.link->to)) &&
            link_names_container(each.link, doc_string_at(link, "container")) &&
            profile_links_cover(&each, subject->kind, subject->object)) {
            return true;
        }
    }
    return false;
}

static void add_name(json_object *link, const char *key, const char *name)
{
    DOC_EACH_ITEM (known, doc_at(link, key)) {
        if (text_equal(doc_string(known.value), name)) {
            return;
        }
    }
    if (name != NULL) {
        doc_append(doc_ensure_array(link, key), doc_string_new(name));
    }
}

/* Workloads of one kind share a link. */
static json_object *printed_link(json_object *links, const json_object *general)
{
    DOC_EACH_ITEM (known, links) {
        if (doc_equal(doc_at(known.value, "from"), doc_at(general, "from")) &&
            doc_equal(doc_at(known.value, "to"), doc_at(general, "to")) &&
            doc_equal(doc_item(doc_at(known.value, "kinds"), 0), doc_at(general, "kind")) &&
            doc_equal(doc_item(doc_at(known.value, "containers"), 0),
                      doc_at(general, "container"))) {
            return known.value;
        }
    }
    json_object *link = doc_object_new();
    doc_set_string(link, "from", doc_string_at(general, "from"));
    doc_set_string(link, "to", doc_string_at(general, "to"));
    add_name(link, "kinds", doc_string_at(general, "kind"));
    doc_ensure_array(link, "names");
    add_name(link, "containers", doc_string_at(general, "container"));
    doc_append(links, link);
    return link;
}

/* Lends the first sight of a tentative link, once another owner bears it out with another value. */
static const json_object *bear_out(struct lessons *lessons, const json_object *general,
                                   const char *owner, const json_object *seen)
{
    json_object *first = doc_ensure_object(lessons->tentative, doc_print(general));

    if (doc_is_empty(first)) {
        doc_set_string(first, "owner", owner);
        doc_set(first, "seen", doc_share(seen));
    }
    if (!text_equal(doc_string_at(first, "owner"), owner) &&
        !doc_equal(doc_at(first, "seen"), seen)) {
        doc_set_bool(first, "isBorneOut", true);
    }
    return doc_true_at(first, "isBorneOut") ? first : NULL;
}

void lessons_add(void *context, const struct subject *subject)
{
    struct lessons *lessons = context;
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    AUTO_JSON json_object *links = learned_links_new(&lineage);

    lessons->profiles = lessons->profiles != NULL ? lessons->profiles : doc_object_new();
    lessons->tentative = lessons->tentative != NULL ? lessons->tentative : doc_object_new();
    DOC_EACH_ITEM (link, links) {
        const struct ancestor *ancestor = learned_owner_of(&lineage, link.value);
        AUTO_JSON json_object *general = learned_for_kind_new(&lineage, link.value);

        if (ancestor == NULL || is_covered(subject, ancestor, link.value)) {
            continue;
        }
        AUTO_FREE char *owner = link_owner_key_new(ancestor->owner.object);
        bool is_tentative = learned_is_tentative(link.value);
        const json_object *first =
            is_tentative ? bear_out(lessons, general, owner, doc_at(link.value, "seen")) : NULL;
        if (is_tentative && first == NULL) {
            continue;
        }
        json_object *printed = printed_link(links_of_kind(lessons, subject, ancestor), general);
        if (first != NULL) {
            doc_set(doc_ensure_object(printed, "seen"), doc_string_at(first, "owner"),
                    doc_share(doc_at(first, "seen")));
        }
        add_name(printed, "names", doc_string_at(general, "name"));
        doc_set(doc_ensure_object(printed, "seen"), owner, doc_share(doc_at(link.value, "seen")));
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
