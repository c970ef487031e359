#include "policy/links/learned.h"

#include <string.h>

#include "base/digest.h"
#include "policy/links/inference.h"

const json_object *learned_of(const json_object *memory)
{
    return doc_array_at(memory, LINKS_KEY, "list");
}

bool learned_is_tentative(const json_object *link)
{
    return doc_true_at(link, "tentative");
}

static bool is_of_owner(const json_object *link, const struct ancestor *ancestor)
{
    return text_equal(doc_string_at(link, "group"), ancestor->api.group) &&
           text_equal(doc_string_at(link, "owner"), ancestor->kind);
}

static bool is_about(const json_object *link, const struct ancestor *ancestor,
                     const struct slot *slot)
{
    return text_equal(doc_string_at(link, "to"), slot->field->name) &&
           text_equal(doc_string_at(link, "container"), slot->container.name) &&
           is_of_owner(link, ancestor) && doc_string_at(link, "from") != NULL;
}

static struct digest short_digest_of(const char *text)
{
    struct digest digest = digest_of(text);

    digest.hex[12] = '\0';
    return digest;
}

static json_object *link_new(const struct ancestor *ancestor, const struct slot *slot,
                             const char *from, const json_object *seen, bool is_tentative)
{
    json_object *link = doc_object_new();

    doc_set_string(link, "group", ancestor->api.group);
    doc_set_string(link, "owner", ancestor->kind);
    doc_set_string(link, "from", from);
    doc_set_string(link, "to", slot->field->name);
    doc_set_string(link, "container", slot->container.name);
    doc_set(link, "seen", doc_share(seen));
    doc_set_string(link, "had", short_digest_of(doc_print(slot_value(slot))).hex);
    if (is_tentative) {
        doc_set_bool(link, "tentative", true);
    }
    return link;
}

json_object *learned_leftovers_new(struct lineage *lineage, struct ancestor *ancestor,
                                   const struct slot *slot, const json_object *seen,
                                   const json_object *present)
{
    AUTO_JSON json_object *parts = pod_field_parts_new(seen);
    json_object *leftovers = doc_array_new();
    bool has_all = true;

    DOC_EACH_ITEM (part, parts) {
        if (pod_field_is_commonplace(slot->field, part.value) ||
            (slot->field->is_incomplete != NULL && slot->field->is_incomplete(part.value)) ||
            (present != NULL && pod_field_contains(slot->field, present, part.value))) {
            continue;
        }
        has_all &= slot_holds(slot, part.value);
        if (slot_holds(slot, part.value) &&
            !owner_fields_contain(ancestor_fields(lineage, ancestor), slot->field, part.value)) {
            doc_append(leftovers, doc_share(part.value));
        }
    }
    /* One quantity of several may well be the operator's default. */
    if (pod_field_is(slot->field, FIELD_ATOMIC) && !has_all) {
        json_object_array_del_idx(leftovers, 0, doc_count(leftovers));
    }
    return leftovers;
}

static bool is_exact(const struct lineage *lineage, const struct ancestor *ancestor,
                     const struct slot *slot, const char *from)
{
    for (struct profile_links each = {lineage->subject->config, .ancestor = ancestor};
         pod_field_is(slot->field, FIELD_PLACEMENT) && profile_links_next(&each);) {
        if (each.link->exact && text_equal(each.link->from, from) &&
            profile_links_cover_field(&each, lineage->subject, slot->field, NULL)) {
            return true;
        }
    }
    return false;
}

/* Under an exact link the operator has no defaults, so all that the owner gave is remembered for as
 * long as the slot has it. */
static json_object *given_new(const struct slot *slot, const json_object *seen,
                              const json_object *present)
{
    AUTO_JSON json_object *parts = pod_field_parts_new(seen);
    AUTO_JSON json_object *gone = doc_array_new();

    DOC_EACH_ITEM (part, parts) {
        if (!slot_holds(slot, part.value)) {
            doc_append(gone, doc_share(part.value));
        }
    }
    return pod_field_merged_new(slot->field, seen, gone,
                                slot_holds(slot, present) ? present : NULL);
}

/* While the slot has something that the owner has dropped, that stays among what was seen. */
static json_object *renewed_new(struct lineage *lineage, struct ancestor *ancestor,
                                const struct slot *slot, const json_object *link)
{
    const char *from = doc_string_at(link, "from");
    const json_object *seen = doc_at(link, "seen");
    const char *had = doc_string_at(link, "had");
    AUTO_JSON json_object *present = NULL;

    owner_fields_read(ancestor->owner.object, from, slot->field, &present);
    if (is_exact(lineage, ancestor, slot, from)) {
        AUTO_JSON json_object *given = given_new(slot, seen, present);

        return given != NULL ? link_new(ancestor, slot, from, given, learned_is_tentative(link))
                             : NULL;
    }
    AUTO_JSON json_object *leftovers =
        learned_leftovers_new(lineage, ancestor, slot, seen, present);
    bool is_new_value = !pod_field_contains(slot->field, seen, present);
    bool has_changed =
        had != NULL && !text_equal(had, short_digest_of(doc_print(slot_value(slot))).hex);
    /* What an operator keeps when it rewrites the field is its default. But one that adds a new
     * label to a selector's old ones leaves the pods fewer nodes, or none. */
    bool keeps_a_default = has_changed && !(slot->field == POD_NODE_SELECTOR && is_new_value);

    if ((!doc_is_empty(leftovers) && !keeps_a_default) || !slot_holds(slot, present)) {
        return doc_share(link);
    }
    bool is_tentative = learned_is_tentative(link) && !(is_new_value && has_changed);
    return present != NULL ? link_new(ancestor, slot, from, present, is_tentative) : NULL;
}

static bool is_explained_below(struct lineage *lineage, const struct ancestor *ancestor,
                               const struct owner_field *field)
{
    for (struct ancestor *nearer = lineage->ancestors; nearer < ancestor; nearer++) {
        if (!nearer->is_mute &&
            owner_fields_contain(ancestor_fields(lineage, nearer), field->field, field->value)) {
            return true;
        }
    }
    return false;
}

/* Whether the slot has a link to this owner. */
static bool learn_slot(struct lineage *lineage, struct ancestor *ancestor, const struct slot *slot,
                       bool learns, json_object *links)
{
    bool is_linked = false;

    DOC_EACH_ITEM (item, lineage->subject->links) {
        const char *from = doc_string_at(item.value, "from");

        if (!is_about(item.value, ancestor, slot) || ancestor_dismisses(lineage, ancestor, from) ||
            (ancestor_speaks(ancestor) &&
             inference_is_overruled(lineage, ancestor, slot, from, false))) {
            continue;
        }
        json_object *renewed = ancestor_speaks(ancestor)
                                   ? renewed_new(lineage, ancestor, slot, item.value)
                                   : doc_share(item.value);
        if (renewed != NULL) {
            doc_append(links, renewed);
            is_linked = true;
        }
    }
    if (is_linked || !learns || !ancestor_speaks(ancestor)) {
        return is_linked;
    }
    struct agreement agreement = inference_agreement(lineage, ancestor, slot);
    const struct owner_field *field = agreement.field;
    if (field == NULL || is_explained_below(lineage, ancestor, field)) {
        return false;
    }
    doc_append(links,
               link_new(ancestor, slot, field->pointer, field->value, agreement.is_tentative));
    return true;
}

static json_object *links_new(struct lineage *lineage, bool learns)
{
    json_object *links = doc_array_new();

    for (struct slot slot =
             slots_before(ANY_FIELD, lineage->subject->kind, lineage->subject->object);
         slot_next(&slot);) {
        /* An owner further up may move on and leave this workload be, as an old revision. */
        for (size_t height = 0; lineage_at(lineage, height) != NULL; height++) {
            if (learn_slot(lineage, lineage_at(lineage, height), &slot, learns, links)) {
                break;
            }
        }
    }
    return links;
}

json_object *learned_links_new(struct lineage *lineage)
{
    return links_new(lineage, true);
}

static struct digest digest_of_slots(const struct subject *subject)
{
    AUTO_TEXT struct text all = {0};

    for (struct slot slot = slots_before(ANY_FIELD, subject->kind, subject->object);
         slot_next(&slot);) {
        text_append(&all, doc_print(slot_value(&slot)));
    }
    return short_digest_of(text_string(&all));
}

const json_object *learned_observe(const struct subject *subject, json_object *memory)
{
    struct subject remembering = *subject;
    AUTO_LINEAGE struct lineage lineage = {.subject = &remembering};

    remembering.links = learned_of(memory);
    if (lineage_at(&lineage, MOST_ANCESTORS - 1) == NULL && lineage.count == 0) {
        json_object_object_del(memory, LINKS_KEY);
    }
    /* Owners are unknown for a moment after each start. */
    for (size_t i = 0; i < lineage.count; i++) {
        if (lineage.ancestors[i].owner.state == OWNER_UNKNOWN &&
            (i == 0 || !doc_is_empty(remembering.links))) {
            return remembering.links;
        }
    }
    if (lineage.count == 0 || lineage.ancestors[0].owner.state != OWNER_FOUND) {
        return learned_of(memory);
    }
    struct digest digest = digest_of_slots(subject);
    json_object *record = doc_ensure_object(memory, LINKS_KEY);
    if (!text_equal(doc_string_at(record, "pod"), digest.hex)) {
        doc_set_string(record, "pod", digest.hex);
        doc_set_int(record, "since", subject->now);
    }
    bool is_fresh = subject->now - doc_int_at(record, "since") < LINKS_ACCIDENT_AFTER_S;
    doc_set(record, "list", links_new(&lineage, is_fresh));
    return learned_of(memory);
}

const struct ancestor *learned_owner_of(struct lineage *lineage, const json_object *link)
{
    for (size_t height = 0; lineage_at(lineage, height) != NULL; height++) {
        const struct ancestor *ancestor = lineage_at(lineage, height);

        if (is_of_owner(link, ancestor) && ancestor->owner.state == OWNER_FOUND) {
            return ancestor;
        }
    }
    return NULL;
}

json_object *learned_for_kind_new(struct lineage *lineage, const json_object *link)
{
    const struct ancestor *ancestor = learned_owner_of(lineage, link);

    if (ancestor == NULL) {
        return NULL;
    }
    json_object *general = doc_copy(link);
    AUTO_FREE char *name = link_name_pattern_new(object_name(lineage->subject->object),
                                                 object_name(ancestor->owner.object));
    json_object_object_del(general, "seen");
    json_object_object_del(general, "had");
    doc_set_string(general, "kind", lineage->subject->kind->name);
    doc_set_string(general, "name", name);
    return general;
}

const json_object *learned_seen(const struct subject *subject, const struct ancestor *ancestor,
                                const struct slot *slot, const char *from)
{
    DOC_EACH_ITEM (link, subject->links) {
        if (is_about(link.value, ancestor, slot) &&
            text_equal(doc_string_at(link.value, "from"), from)) {
            return doc_at(link.value, "seen");
        }
    }
    return NULL;
}

/* But not those that the controller remembers, since its memory is newer. */
static void add_tentative_of_profile(const struct subject *subject, struct profile_links each,
                                     const struct slot *slot, json_object *links)
{
    AUTO_FREE char *owner = link_owner_key_new(each.ancestor->owner.object);
    struct seen_by seen_by = profile_seen_by(each.profile, owner);

    for (size_t i = 0; i < seen_by.count; i++) {
        each.link = seen_by.links[i];
        if (profile_links_cover_field(&each, subject, slot->field, slot->container.name) &&
            learned_seen(subject, each.ancestor, slot, each.link->from) == NULL) {
            AUTO_JSON json_object *seen = link_seen_new(each.link, each.ancestor->owner.object);

            doc_append(links, link_new(each.ancestor, slot, each.link->from, seen, true));
        }
    }
}

json_object *learned_for_slot_new(struct lineage *lineage, const struct ancestor *ancestor,
                                  const struct slot *slot)
{
    const struct subject *subject = lineage->subject;
    AUTO_JSON json_object *of_kind =
        subject->writer == NULL
            ? lookup_links_new(subject->lookup, ancestor->api.group, ancestor->kind)
            : NULL;
    AUTO_FREE char *name = NULL;
    json_object *found = doc_array_new();

    DOC_EACH_ITEM (link, subject->links) {
        if (is_about(link.value, ancestor, slot)) {
            doc_append(found, doc_share(link.value));
        }
    }
    PROFILES_EACH (profile, subject->config, ancestor->owner.reference) {
        add_tentative_of_profile(subject, (struct profile_links){NULL, ancestor, profile, NULL},
                                 slot, found);
    }
    if (of_kind != NULL) {
        name = link_name_pattern_new(object_name(subject->object),
                                     object_name(ancestor->owner.object));
    }
    DOC_EACH_ITEM (link, doc_at(of_kind, LINKS_KEY)) {
        if (is_about(link.value, ancestor, slot) &&
            text_equal(doc_string_at(link.value, "kind"), subject->kind->name) &&
            text_equal(doc_string_at(link.value, "name"), name)) {
            doc_append(found, doc_share(link.value));
        }
    }
    return found;
}
