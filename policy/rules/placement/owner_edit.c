/* An owner's placement changes, and its operator may never pass that on. This tells whoever edits
 * the owner which DaemonSets have to follow. It never denies.
 *
 * Reads: the profile's pointers, in the old and the new owner. */
#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/fields.h"
#include "policy/owner.h"

enum {
    MOST_NAMED = 10
};

static bool changes(const struct subject *subject, const char *pointer)
{
    return pointer != NULL && !unordered_equal(pointer_get(subject->object, pointer),
                                               pointer_get(subject->old, pointer));
}

/* The profile's pointer whose value this write changes, or NULL. */
static const char *changed_pointer(const struct subject *subject, const struct profile *profile)
{
    return changes(subject, profile->node_selector) ? profile->node_selector
           : changes(subject, profile->tolerations) ? profile->tolerations
                                                    : NULL;
}

static bool must_follow(const void *filter, const json_object *daemon_set)
{
    const struct subject *subject = filter;
    AUTO_OWNER struct owner owner = owner_identify(subject, daemon_set);

    return owner.profile != NULL && !owner.uncovered &&
           changed_pointer(subject, owner.profile) != NULL &&
           text_equal(doc_string_at(owner.reference, "name"), object_name(subject->object)) &&
           text_equal(doc_string_at(owner.reference, "uid"),
                      doc_string_at(subject->object, "metadata", "uid"));
}

static void report(const struct subject *subject, const char *pointer, struct findings *out)
{
    struct lookup_key key = {
        .group = "apps",
        .version = "v1",
        .kind = "DaemonSet",
        .namespace = subject->namespace,
        .accepts = must_follow,
        .filter = subject,
        .shape = fields_for_validation,
    };
    AUTO_JSON json_object *followers = NULL;
    AUTO_TEXT struct text names = {0};
    struct error why;

    if (subject->lookup->get(subject->lookup->context, &key, &followers, &why) == LOOKUP_UNKNOWN) {
        text_printf(&names, "its DaemonSets, which could not be listed (%s),", why.message);
    }
    for (size_t i = 0; i < doc_count(followers) && i < MOST_NAMED; i++) {
        const json_object *follower = doc_item(followers, i);
        AUTO_FREE char *title =
            object_title("DaemonSet", object_namespace(follower), object_name(follower));

        text_printf(&names, "%s%s", i > 0 ? ", " : "", title);
    }
    if (doc_count(followers) > MOST_NAMED) {
        text_printf(&names, " and %zu more", doc_count(followers) - MOST_NAMED);
    }
    if (names.size > 0) {
        rule_report(subject, out, FINDING_ADVICE, pointer,
                    "%s must follow the change of %s from %s to %s; holdfast audit shows whether "
                    "that happened",
                    names.data, pointer, finding_show(pointer_get(subject->old, pointer)).text,
                    finding_show(pointer_get(subject->object, pointer)).text);
    }
}

void placement_source_check(const struct subject *subject, struct findings *out)
{
    struct api_version api = api_version_split(doc_string_at(subject->object, "apiVersion"));

    for (size_t i = 0; i < subject->config->profile_count; i++) {
        const struct profile *profile = &subject->config->profiles[i];

        if (profile_has_owner(profile, api.group, doc_string_at(subject->object, "kind")) &&
            changed_pointer(subject, profile) != NULL) {
            report(subject, changed_pointer(subject, profile), out);
            return;
        }
    }
}
