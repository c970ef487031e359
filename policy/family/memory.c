#include "policy/family/memory.h"

#include "base/digest.h"
#include "model/object.h"
#include "policy/config/config.h"
#include "policy/family/comparison.h"
#include "policy/family/edits.h"
#include "policy/family/roster.h"
#include "policy/family/values.h"

/* The order of a map's keys is not the same in a file as in a cluster, so digests are summed. */
static uint64_t sum_of(const struct leaves *leaves)
{
    AUTO_TEXT struct text line = {0};
    uint64_t sum = 0;

    for (size_t i = 0; i < leaves->count; i++) {
        const struct leaf *leaf = &leaves->items[i];

        text_truncate(&line, 0);
        text_printf(&line, "%s %s", leaf->place, leaf_is_secret(leaf) ? "" : leaf->text);
        sum += digest_number(line.data);
    }
    return sum;
}

static json_object *digest_new(const struct subject *subject, uint64_t sum)
{
    AUTO_FREE char *text = text_format("%llu", (unsigned long long)sum);

    return history_digest_new(subject, "", text);
}

/* Notes a digest, and when it last changed. Returns whether it just has. */
static bool note(const struct renewal *renewal, const char *key, uint64_t sum, const char *time_key)
{
    json_object *digest = digest_new(renewal->subject, sum);
    const json_object *before = doc_at(renewal->earlier, key);
    bool has_changed = before != NULL && !doc_equal(before, digest);

    doc_set(renewal->next, key, digest);
    if (has_changed || doc_at(renewal->next, time_key) == NULL) {
        doc_set_int(renewal->next, time_key,
                    has_changed ? renewal->subject->now : doc_int_at(renewal->earlier, time_key));
    }
    return has_changed;
}

/* Returns whether a workload runs other images than it did. */
static bool note_images(const struct renewal *renewal)
{
    const struct family *family = renewal->family;
    bool have_changed = false;

    ARRAY_EACH (child, family->children, family->count) {
        AUTO_TEXT struct text images = {0};

        DOC_EACH_ITEM (container, kind_is(child->kind, KIND_WORKLOAD)
                                      ? doc_at(kind_pod(child->kind, child->object), "containers")
                                      : NULL) {
            text_append(&images, text_or(doc_string_at(container.value, "image"), " "));
        }
        if (images.size > 0) {
            const json_object *before = doc_at(renewal->earlier, "images", child->pattern);
            json_object *digest = history_digest_new(renewal->subject, "", images.data);

            have_changed |= before != NULL && !doc_equal(before, digest);
            doc_set(doc_ensure_object(renewal->next, "images"), child->pattern, digest);
        }
    }
    return have_changed;
}

static json_object *renewed_new(const struct subject *subject, const json_object *earlier,
                                bool watches)
{
    struct family *family = family_of(subject);
    struct renewal renewal = {subject, family, earlier, .next = doc_object_new()};
    AUTO_LEAVES struct leaves spec = {0};
    uint64_t children = family->count;

    leaves_add(&spec, doc_at(subject->object, "spec"), "", "");
    for (size_t i = 0; i < family->count; i++) {
        children += watches ? sum_of(&family->children[i].leaves) : 0;
    }
    renewal.is_edited = note(&renewal, "spec", sum_of(&spec), "editedAt");
    note(&renewal, "children", children, "childrenAt");
    if (earlier == NULL) {
        doc_set_int(renewal.next, "editedAt", object_last_write(subject->object, "f:spec"));
    }
    /* A new version of an operator may drop a child or a flag, and mostly brings new images. */
    if (note_images(&renewal)) {
        doc_set_int(renewal.next, "editedAt", subject->now);
    }
    renewal.is_settling =
        subject->now - doc_int_at(renewal.next, "editedAt") < subject->config->owner_lag_ms / 1000;
    if (watches) {
        edits_renew(&renewal);
    }
    roster_renew(&renewal);
    values_renew(&renewal);
    return renewal.next;
}

static bool can_renew(const struct subject *subject)
{
    struct family *family = family_of(subject);

    return family_is_comparable(family) && !comparison_of(family)->is_beyond_limits;
}

static json_object *of_profiles_new(const struct subject *subject)
{
    AUTO_JSON json_object *history = doc_object_new();

    PROFILES_EACH (profile, subject->config, subject->object) {
        AUTO_JSON json_object *links = profile_seen_links_new(profile, subject->object);

        /* The last to have seen this owner has seen it last. */
        if (!doc_is_empty(links)) {
            doc_set(history, "links", doc_share(links));
        }
        DOC_EACH_ITEM (link, links) {
            if (text_equal(doc_string_at(link.value, "from"), WHOLE_SPEC)) {
                doc_set(history, "spec", doc_share(doc_at(link.value, "had")));
            }
        }
    }
    /* With no digest of the spec, it may have been anything. */
    if (!doc_is_empty(history) && doc_at(history, "spec") == NULL) {
        doc_set_string(history, "spec", "unknown");
    }
    return doc_is_empty(history) ? NULL : STEAL(history);
}

json_object *memory_lessons_new(const struct subject *subject)
{
    AUTO_JSON json_object *present = can_renew(subject) ? renewed_new(subject, NULL, false) : NULL;
    AUTO_JSON json_object *known = of_profiles_new(subject);
    bool is_known = doc_count(doc_at(known, "links")) == doc_count(doc_at(present, "links"));

    DOC_EACH_ITEM (link, doc_at(present, "links")) {
        is_known = is_known &&
                   doc_equal(link.value, history_find_link(doc_at(known, "links"), link.value));
    }
    return is_known ? NULL : STEAL(present);
}

const json_object *memory_observe(const struct subject *subject, json_object *record,
                                  bool keeps_record)
{
    struct family *family = family_of(subject);
    bool is_recorded = doc_at(record, HISTORY_KEY) != NULL;
    AUTO_JSON json_object *earlier =
        is_recorded ? doc_share(doc_at(record, HISTORY_KEY)) : of_profiles_new(subject);

    family->has_history = true;
    /* What happens while its operator is paused is nobody's fault, and teaches nothing. */
    if (family->fault == NULL && is_recorded && !can_renew(subject)) {
        json_object_object_del(record, HISTORY_KEY);
    }
    if ((earlier != NULL || (keeps_record && family->count > 0)) && can_renew(subject)) {
        family->history = renewed_new(subject, earlier, is_recorded || keeps_record);
    }
    if (record != NULL && family->history != NULL) {
        json_object *kept = doc_shallow_copy(family->history);

        json_object_object_del(kept, "reached");
        doc_set(record, HISTORY_KEY, kept);
    }
    return family->history;
}

const json_object *memory_of(const struct subject *subject)
{
    struct family *family = family_of(subject);

    return family->has_history ? family->history : memory_observe(subject, NULL, false);
}
