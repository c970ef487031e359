#include "policy/rules/placement/owner_edit.h"

#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/wanted_placement.h"

enum {
    MOST_NAMED = 10
};

static bool differs(const struct wanted_field *now, const struct wanted_field *before)
{
    return now->from_profile && !unordered_equal(now->listed, before->listed);
}

/* The profile's pointer whose value this write changes, or NULL. */
static const char *changed_pointer(const struct subject *subject, const struct profile *profile)
{
    AUTO_WANTED struct wanted_placement now = wanted_placement(
        &(struct owner){.profile = profile, .object = (json_object *)subject->object});
    AUTO_WANTED struct wanted_placement before = wanted_placement(
        &(struct owner){.profile = profile, .object = (json_object *)subject->old});

    return differs(&now.node_selector, &before.node_selector) ? now.node_selector.pointer
           : differs(&now.tolerations, &before.tolerations)   ? now.tolerations.pointer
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
        .shape = SHAPE(
            {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"ownerReferences", NULL})}),
    };
    AUTO_JSON json_object *followers = NULL;
    AUTO_TEXT struct text names = {0};
    struct error why;

    if (lookup_get(subject->lookup, &key, &followers, &why) == LOOKUP_UNKNOWN) {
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
        struct finding *finding = findings_add(
            out, subject, FINDING_ADVICE, pointer, "%s must follow the change of %s from %s to %s",
            names.data, pointer, finding_show(pointer_get(subject->old, pointer)).text,
            finding_show(pointer_get(subject->object, pointer)).text);

        finding_set_remedy(finding, "holdfast audit shows whether that happened");
    }
}

void owner_edit_check(const struct subject *subject, struct findings *out)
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
