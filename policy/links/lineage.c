#include "policy/links/lineage.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"
#include "policy/finding.h"
#include "policy/index.h"
#include "policy/ties.h"

#define STRINGIFIED(number) #number
#define IN_WORDS(number) STRINGIFIED(number)

void lineage_done(struct lineage *lineage)
{
    for (size_t i = 0; i < lineage->count; i++) {
        owner_fields_done(&lineage->ancestors[i].fields);
        json_object_put(lineage->ancestors[i].family);
        owner_done(&lineage->ancestors[i].owner);
    }
}

static bool is_workload(const json_object *typed)
{
    return kind_of(typed) != NULL && kind_is(kind_of(typed), KIND_WORKLOAD);
}

static bool comes_again(const struct lineage *lineage, const json_object *reference)
{
    const struct subject *subject = lineage->subject;
    bool again = kind_of(reference) == subject->kind &&
                 text_equal(doc_string_at(reference, "name"), object_name(subject->object));

    for (size_t i = 0; i < lineage->count; i++) {
        again |= owner_same(lineage->ancestors[i].owner.reference, reference);
    }
    return again;
}

static void climb(struct lineage *lineage)
{
    const struct subject *subject = lineage->subject;
    const json_object *reference =
        lineage->count == 0
            ? subject_likely_owner(subject)
            : object_controller(lineage->ancestors[lineage->count - 1].owner.object);

    lineage->has_ended = true;
    if (reference == NULL ||
        !(is_workload(reference) || owner_is_custom(subject->config, reference))) {
        return;
    }
    if (comes_again(lineage, reference) || lineage->count == MOST_ANCESTORS) {
        lineage->fault =
            comes_again(lineage, reference)
                ? "its ownerReferences lead in a circle"
                : "it has more owners above it than the limit of " IN_WORDS(MOST_ANCESTORS);
        return;
    }
    struct ancestor *ancestor = &lineage->ancestors[lineage->count];
    *ancestor = (struct ancestor){
        .owner = {OWNER_NAMED, .reference = reference},
        .api = object_api(reference),
        .kind = text_or(doc_string_at(reference, "kind"), ""),
        .is_direct = lineage->count++ == 0,
    };
    ancestor->is_mute = is_workload(reference) || text_equal(ancestor->api.group, OLM_GROUP);
    if (ancestor->is_direct && !is_workload(reference) && subject->guessed_owner == NULL) {
        ancestor->owner = owner_identify(subject);
    }
    /* OLM's records are large, and the top of their line. */
    if (!text_equal(ancestor->api.group, OLM_GROUP) ||
        config_has_owner(subject->config, OLM_GROUP, ancestor->kind)) {
        owner_read(subject, &ancestor->owner);
    }
    lineage->has_ended = ancestor->owner.state != OWNER_FOUND;
}

struct ancestor *lineage_at(struct lineage *lineage, size_t height)
{
    while (lineage->count <= height && !lineage->has_ended) {
        climb(lineage);
    }
    return height < lineage->count ? &lineage->ancestors[height] : NULL;
}

json_object *lineage_resource_new(const struct subject *subject)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    const struct ancestor *top = NULL;

    for (size_t height = 0; lineage_at(&lineage, height) != NULL; height++) {
        const struct ancestor *ancestor = lineage_at(&lineage, height);
        /* kafka.example.com and core.example.com are one operator's. */
        bool is_same_operator = top == NULL || text_equal(strchr(ancestor->api.group, '.'),
                                                          strchr(top->api.group, '.'));

        if (ancestor->owner.state == OWNER_FOUND && !ancestor->is_mute && is_same_operator) {
            top = ancestor;
        }
    }
    return top != NULL ? doc_share(top->owner.object) : NULL;
}

bool lineage_asks_for_partition(const struct subject *subject)
{
    AUTO_JSON json_object *resource = lineage_resource_new(subject);

    return subject->kind->rollout.partition != NULL &&
           doc_int(pointer_get(subject->object, subject->kind->rollout.partition)) > 0 &&
           (resource == NULL ||
            strcasestr(doc_print(doc_at(resource, "spec")), "partition\":") != NULL);
}

bool ancestor_is_paused(const struct ancestor *ancestor)
{
    return vocabulary_pauses(ancestor->owner.object);
}

bool ancestor_speaks(const struct ancestor *ancestor)
{
    return ancestor->owner.state == OWNER_FOUND && !ancestor->is_mute &&
           !ancestor_is_paused(ancestor);
}

bool object_dismisses(const json_object *object, const char *pointer)
{
    AUTO_FREE char *patterns = text_copy(object_annotation(object, IGNORE_LINKS_ANNOTATION));

    for (char *rest = patterns; rest != NULL;) {
        if (text_matches(strsep(&rest, IGNORE_SEPARATORS), pointer)) {
            return true;
        }
    }
    return false;
}

/* Whether the profile places some workloads of the subject's kind by that field, and not it. */
static bool leaves_out(const struct profile *profile, const struct subject *subject,
                       const char *pointer)
{
    for (size_t i = 0; i < profile->links.count; i++) {
        if (profile->links.items[i].is_shorthand &&
            pod_field_is(profile->links.items[i].to, FIELD_PLACEMENT) &&
            text_equal(profile->links.items[i].from, pointer)) {
            return profile_names_workloads(profile, subject->kind) &&
                   !profile_covers(profile, subject->kind, object_name(subject->object));
        }
    }
    return false;
}

bool owner_dismisses(const struct config *config, const json_object *owner, const char *pointer)
{
    PROFILES_EACH (profile, config, owner) {
        if (names_match(&profile->ignored_links, pointer)) {
            return true;
        }
    }
    return object_dismisses(owner, pointer);
}

char *links_dismissal_new(const char *owner_kind_name, const char *pointer)
{
    AUTO_FREE char *annotation = text_format(IGNORE_LINKS_ANNOTATION "=%s", pointer);
    struct text remedy = {0};

    text_printf(&remedy, ASK_THE_OPERATOR ", or if this is on purpose, annotate the %s with ",
                owner_kind_name);
    text_append_shell_word(&remedy, annotation);
    return text_steal(&remedy);
}

bool ancestor_dismisses(const struct lineage *lineage, const struct ancestor *ancestor,
                        const char *pointer)
{
    const struct config *config = lineage->subject->config;

    PROFILES_EACH (profile, config, ancestor->owner.reference) {
        if (ancestor->owner.uncovered && leaves_out(profile, lineage->subject, pointer)) {
            return true;
        }
    }
    return owner_dismisses(config, ancestor->owner.object, pointer) ||
           object_dismisses(lineage->subject->object, pointer);
}

const struct owner_fields *ancestor_fields(const struct lineage *lineage, struct ancestor *ancestor)
{
    if (!ancestor->is_scanned) {
        ancestor->is_scanned = true;
        ancestor->fields = owner_fields_of(ancestor->owner.object);
        for (size_t i = 0; i < ancestor->fields.count; i++) {
            struct owner_field *field = &ancestor->fields.items[i];

            field->is_off |= ancestor_dismisses(lineage, ancestor, field->pointer);
        }
    }
    return &ancestor->fields;
}

struct gathering {
    const struct subject *subject;
    json_object *workloads;
    size_t visited;
    bool has_subject;
};

static bool gather(struct gathering *gathering, const json_object *owner, size_t depth)
{
    const struct subject *subject = gathering->subject;
    const char *uid = doc_string_at(owner, "metadata", "uid");
    AUTO_JSON json_object *children = index_all_owned_new(
        subject->lookup, owner, object_namespace(owner) != NULL ? subject->namespace : NULL,
        MOST_IN_A_FAMILY + 1);
    AUTO_JSON json_object *tied = depth == 0 && children != NULL && subject->guessed_owner != NULL
                                      ? ties_children_new(subject->lookup, owner, MOST_CHILDREN)
                                      : NULL;

    DOC_EACH_ITEM (child, tied) {
        if (is_workload(child.value)) {
            doc_append(children, doc_share(child.value));
        }
    }
    gathering->visited += doc_count(children);
    if (children == NULL || gathering->visited > MOST_IN_A_FAMILY) {
        return false;
    }
    DOC_EACH_ITEM (child, children) {
        bool is_subject = kind_of(child.value) == subject->kind &&
                          text_equal(object_name(child.value), object_name(subject->object)) &&
                          text_equal(object_namespace(child.value), subject->namespace);
        const char *wanted_uid = doc_string_at(object_controller(child.value), "uid");

        gathering->has_subject |= is_subject;
        if (is_subject || !text_equal(text_or(wanted_uid, uid), text_or(uid, wanted_uid))) {
            continue;
        }
        if (is_workload(child.value)) {
            doc_append(gathering->workloads, doc_share(child.value));
        } else if (depth + 1 < MOST_ANCESTORS && !gather(gathering, child.value, depth + 1)) {
            return false;
        }
    }
    return true;
}

const json_object *ancestor_family(const struct lineage *lineage, struct ancestor *ancestor)
{
    if (ancestor->is_family_read) {
        return ancestor->family;
    }
    struct gathering gathering = {lineage->subject, .workloads = doc_array_new()};
    /* If the way down misses the subject, the owners in between cannot be listed. */
    bool is_known =
        lineage->subject->writer != NULL || (gather(&gathering, ancestor->owner.object, 0) &&
                                             (gathering.has_subject || ancestor->is_direct));

    ancestor->is_family_read = true;
    ancestor->family = is_known ? doc_share(gathering.workloads) : NULL;
    json_object_put(gathering.workloads);
    return ancestor->family;
}

bool profile_links_next(struct profile_links *each)
{
    if (each->link != NULL &&
        ++each->link < each->profile->links.items + each->profile->links.count) {
        return true;
    }
    do {
        each->profile =
            config_next_profile(each->config, each->ancestor->owner.reference, each->profile);
    } while (each->profile != NULL && each->profile->links.count == 0);
    each->link = each->profile != NULL ? each->profile->links.items : NULL;
    return each->link != NULL;
}

bool profile_links_cover(const struct profile_links *each, const struct kind *kind,
                         const json_object *workload)
{
    const struct ancestor *ancestor = each->ancestor;

    return (!each->link->is_shorthand || ancestor->is_direct) &&
           profile_link_covers(each->profile, each->link, kind, object_name(workload),
                               doc_string_at(ancestor->owner.reference, "name"));
}

bool profile_links_cover_field(const struct profile_links *each, const struct subject *subject,
                               const struct pod_field *field, const char *container)
{
    return each->link->to == field && link_names_container(each->link, container) &&
           profile_links_cover(each, subject->kind, subject->object);
}
