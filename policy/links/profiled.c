#include "policy/links/profiled.h"

#include <stdlib.h>

#include "base/json/pointer.h"
#include "base/json/skim.h"

struct profiled_fields profiled_fields_of(const struct subject *subject)
{
    const struct config *config = subject->config;
    AUTO_OWNER struct owner direct = owner_identify(subject);
    struct profiled_fields fields = {0};

    for (size_t i = 0; i < config->profile_count; i++) {
        const struct profile *profile = &config->profiles[i];

        for (size_t j = 0; j < profile->links.count; j++) {
            const struct link *link = &profile->links.items[j];

            if ((!link->is_shorthand || profile == owner_profile(&direct)) &&
                profile_link_covers(profile, link, subject->kind, object_name(subject->object),
                                    "*")) {
                fields.all |= POD_FIELD_BIT(link->to);
                fields.by_keys |= link->is_shorthand && pod_field_is(link->to, FIELD_PLACEMENT)
                                      ? POD_FIELD_BIT(link->to)
                                      : 0;
            }
        }
    }
    return fields;
}

static bool step_to_next_link(struct slot_links *each)
{
    struct lineage *lineage = each->lineage;

    while (each->ancestor == NULL || !profile_links_next(&each->at)) {
        size_t height =
            each->ancestor != NULL ? (size_t)(each->ancestor - lineage->ancestors) + 1 : 0;

        each->ancestor = lineage_at(lineage, height);
        if (each->ancestor == NULL) {
            return false;
        }
        each->at = (struct profile_links){lineage->subject->config, .ancestor = each->ancestor};
    }
    return true;
}

bool slot_links_next(struct slot_links *each)
{
    while (step_to_next_link(each)) {
        if (profile_links_cover_field(&each->at, each->lineage->subject, each->slot->field,
                                      each->slot->container.name) &&
            (!each->at.link->is_shorthand ||
             each->at.profile == owner_profile(&each->ancestor->owner))) {
            return true;
        }
    }
    return false;
}

bool slot_links_read(const struct slot_links *each, json_object **out)
{
    const struct link *link = each->at.link;
    const json_object *owner = each->ancestor->owner.object;

    if (link->is_shorthand && link->to == POD_TOLERATIONS &&
        profile_takes_default(each->at.profile, owner)) {
        *out = skim_tree_new(each->at.profile->default_tolerations);
        return true;
    }
    return owner_fields_read(owner, link->from, link->to, out);
}

void owners_tolerations_done(struct owners_tolerations *tolerations)
{
    json_object_put(tolerations->listed);
    free(tolerations->place);
    free(tolerations->why);
}

static struct owners_tolerations found_in(const struct owner *owner, const char *pointer,
                                          const json_object *value)
{
    return (struct owners_tolerations){
        .listed = doc_share(doc_array(value)),
        .place = doc_is_empty(value) ? NULL : text_format("%s of %s", pointer, owner->title),
        .why = text_copy(owner->why),
    };
}

static struct owners_tolerations any_in(const struct owner *owner)
{
    const json_object *usual = doc_at(owner->object, "spec", "tolerations");

    if (!doc_is_empty(usual)) {
        return found_in(owner, "/spec/tolerations", usual);
    }
    AUTO(owner_fields_done) struct owner_fields fields = owner_fields_of(owner->object);
    for (size_t i = 0; i < fields.count; i++) {
        if (fields.items[i].field == POD_TOLERATIONS && fields.items[i].value != NULL) {
            return found_in(owner, fields.items[i].pointer, fields.items[i].value);
        }
    }
    /* There may be one beyond the limits. */
    return (struct owners_tolerations){
        .place = fields.is_partial ? text_format("the tolerations of %s", owner->title) : NULL};
}

struct owners_tolerations owners_tolerations_of(const struct subject *subject,
                                                const struct owner *direct)
{
    struct profiled_fields profiled = profiled_fields_of(subject);
    pod_field_set bit = POD_FIELD_BIT(POD_TOLERATIONS);

    /* A lineage would read that owner a second time. */
    if ((profiled.by_keys & bit) != 0) {
        const char *from = direct->profile->tolerations;

        return found_in(direct, from, pointer_get(direct->object, from));
    }
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    struct slot slot = {.field = POD_TOLERATIONS};
    for (struct slot_links each = {&lineage, .slot = &slot};
         (profiled.all & bit) != 0 && subject->guessed_owner == NULL && slot_links_next(&each);) {
        const struct owner *owner = &each.ancestor->owner;
        const json_object *listed = pointer_get(owner->object, each.at.link->from);

        if (!doc_is_empty(listed) || each.at.link->exact || owner->why != NULL) {
            return found_in(owner, each.at.link->from, listed);
        }
    }
    return any_in(direct);
}
