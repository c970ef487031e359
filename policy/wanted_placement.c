#include "policy/wanted_placement.h"

#include <stdlib.h>

#include "base/json/pointer.h"

void wanted_placement_done(struct wanted_placement *wanted)
{
    json_object_put(wanted->node_selector.value);
    json_object_put(wanted->tolerations.value);
    json_object_put(wanted->operator_tolerations);
    free(wanted->found_pointer);
}

static bool holds_only(const json_object *collection, json_type type, json_type member_type)
{
    DOC_EACH_MEMBER (member, collection) {
        if (!json_object_is_type(member.value, member_type)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, collection) {
        if (!json_object_is_type(item.value, member_type)) {
            return false;
        }
    }
    return collection == NULL || json_object_is_type(collection, type);
}

static bool takes_default(const struct profile *profile, const json_object *owner,
                          const json_object *listed)
{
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

static struct wanted_field field_at(const json_object *owner, const char *profile_pointer,
                                    const char *usual_pointer)
{
    const char *pointer = text_or(profile_pointer, usual_pointer);

    return (struct wanted_field){.pointer = pointer,
                                 .from_profile = profile_pointer != NULL,
                                 .listed = pointer != NULL ? pointer_get(owner, pointer) : NULL};
}

static void settle_node_selector(struct wanted_field *field)
{
    bool usable = holds_only(field->listed, json_type_object, json_type_string);

    field->value = doc_share(field->listed);
    field->misshapen = field->from_profile && !usable;
    field->decides = usable && (field->from_profile || !doc_is_empty(field->listed));
}

static void settle_tolerations(const struct profile *profile, const json_object *owner,
                               struct wanted_field *field)
{
    field->value = takes_default(profile, owner, field->listed)
                       ? doc_parse_printed(profile->default_tolerations)
                       : doc_share(field->listed);
    field->decides = holds_only(field->value, json_type_array, json_type_object);
    field->misshapen = !field->decides;
}

/* Whether a list of tolerations stands somewhere under the value. If so, its pointer is appended.
 */
static bool find_tolerations(const json_object *value, struct text *pointer)
{
    size_t size = pointer->size;

    DOC_EACH_MEMBER (member, value) {
        if (doc_count(member.value) == 0) {
            continue;
        }
        AUTO_FREE char *step = pointer_join("", member.key);
        bool named =
            text_equal(member.key, "tolerations") || text_ends_with(member.key, "Tolerations");

        text_append(pointer, step);
        if ((named && holds_only(member.value, json_type_array, json_type_object)) ||
            find_tolerations(member.value, pointer)) {
            return true;
        }
        text_truncate(pointer, size);
    }
    DOC_EACH_ITEM (item, value) {
        text_printf(pointer, "/%zu", item.index);
        if (find_tolerations(item.value, pointer)) {
            return true;
        }
        text_truncate(pointer, size);
    }
    return false;
}

/* Without a profile's word for it, any list of them may be the one that its operator uses. */
static void look_deeper(const json_object *owner, struct wanted_placement *wanted)
{
    AUTO_TEXT struct text pointer = {0};

    text_append(&pointer, "/spec");
    if (find_tolerations(doc_at(owner, "spec"), &pointer)) {
        wanted->found_pointer = text_steal(&pointer);
        wanted->tolerations = field_at(owner, NULL, wanted->found_pointer);
    }
}

struct wanted_placement wanted_placement(const struct owner *owner)
{
    static const struct profile no_profile = {0};
    const struct profile *covering = owner_profile(owner);
    const struct profile *profile = covering != NULL ? covering : &no_profile;
    bool forbids = owner->profile != NULL && owner->profile->catch_all == CATCH_ALL_NEVER;
    struct wanted_placement wanted = {
        .node_selector = field_at(owner->object, profile->node_selector, "/spec/nodeSelector"),
        .tolerations =
            field_at(owner->object, profile->tolerations, forbids ? NULL : "/spec/tolerations"),
        .forbids_injection = forbids,
    };

    if (owner->object == NULL) {
        return wanted;
    }
    if (!forbids && !wanted.tolerations.from_profile && doc_is_empty(wanted.tolerations.listed)) {
        look_deeper(owner->object, &wanted);
    }
    wanted.leaves_tolerations = !forbids && doc_is_empty(wanted.tolerations.listed);
    if (!owner->uncovered) {
        settle_node_selector(&wanted.node_selector);
    }
    if (wanted.tolerations.from_profile) {
        settle_tolerations(profile, owner->object, &wanted.tolerations);
        wanted.operator_tolerations = doc_parse_printed(profile->extra_tolerations);
    }
    return wanted;
}
