#include "policy/owner.h"

#include <stdlib.h>

void owner_done(struct owner *owner)
{
    json_object_put(owner->object);
    free(owner->title);
    free(owner->why);
}

/* Of the profiles for the reference's kind, the first that covers the name, or else the first. One
 * that has only links adds to the others, and so comes last. */
static const struct profile *find_profile(const struct config *config, const json_object *reference,
                                          const struct kind *workload_kind, const char *name)
{
    const struct profile *first = NULL;

    PROFILES_EACH (profile, config, reference) {
        if (!profile->has_only_links && profile_covers(profile, workload_kind, name)) {
            return profile;
        }
        if (first == NULL || (first->has_only_links && !profile->has_only_links)) {
            first = profile;
        }
    }
    return first;
}

bool owner_is_custom(const struct config *config, const json_object *reference)
{
    return object_is_custom(reference) || config_next_profile(config, reference, NULL) != NULL;
}

struct owner owner_identify(const struct subject *subject)
{
    const json_object *workload = subject_latest(subject);
    const json_object *reference = subject_owner(subject);
    struct owner owner = {.state = OWNER_NONE};
    const struct kind *kind = subject->kind;

    if (reference != NULL && owner_is_custom(subject->config, reference)) {
        owner.state = OWNER_NAMED;
        owner.reference = reference;
        owner.profile = find_profile(subject->config, reference, kind, object_name(workload));
        owner.uncovered =
            owner.profile != NULL && !profile_covers(owner.profile, kind, object_name(workload));
    }
    DOC_EACH_ITEM (item, reference == NULL ? object_owners(workload) : NULL) {
        if (owner_is_custom(subject->config, item.value)) {
            owner.state = OWNER_UNKNOWN;
            owner.why = text_copy("it has several owners, and none is marked as the controller");
            break;
        }
    }
    return owner;
}

/* Why an owner that was read is no longer the one that the reference means, or NULL. */
static const char *departure(const struct owner *owner)
{
    const char *wanted_uid = doc_string_at(owner->reference, "uid");
    const char *found_uid = doc_string_at(owner->object, "metadata", "uid");

    /* Manifests in files have no UIDs. */
    if (!text_is_empty(wanted_uid) && !text_is_empty(found_uid) &&
        !text_equal(wanted_uid, found_uid)) {
        return "was replaced by one with another UID";
    }
    return object_is_terminating(owner->object) ? "is being deleted" : NULL;
}

void owner_read(const struct subject *subject, struct owner *owner)
{
    if (owner->state != OWNER_NAMED) {
        return;
    }
    struct api_version api = object_api(owner->reference);
    struct object_key key = {
        .group = api.group,
        .version = api.version,
        .kind = text_or(doc_string_at(owner->reference, "kind"), ""),
        .namespace = text_or(doc_string_at(owner->reference, "namespace"), subject->namespace),
        .name = text_or(doc_string_at(owner->reference, "name"), ""),
    };
    struct error why;
    enum lookup_status status =
        lookup_get(subject->lookup, &(struct object_query){key, .reference = owner->reference},
                   &owner->object, &why);

    owner->title = object_title(key.kind, object_namespace(owner->object), key.name);
    if (status == LOOKUP_UNKNOWN) {
        owner->state = OWNER_UNKNOWN;
        owner->why = text_format("its owner %s is unknown (%s)", owner->title, why.message);
        return;
    }
    const char *gone = status == LOOKUP_ABSENT ? "does not exist" : departure(owner);
    owner->state = gone != NULL ? OWNER_GONE : OWNER_FOUND;
    owner->why = gone != NULL ? text_format("its owner %s %s", owner->title, gone) : NULL;
}

const struct profile *owner_profile(const struct owner *owner)
{
    return owner->uncovered ? NULL : owner->profile;
}

bool owner_same(const json_object *reference, const json_object *other)
{
    static const char *const identity[] = {"kind", "name", "uid"};

    for (size_t i = 0; i < ARRAY_LEN(identity); i++) {
        if (!doc_equal(doc_at(reference, identity[i]), doc_at(other, identity[i]))) {
            return false;
        }
    }
    return text_equal(object_api(reference).group, object_api(other).group);
}
