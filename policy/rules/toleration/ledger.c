#include "policy/rules/toleration/ledger.h"

#include "base/json/skim.h"
#include "model/unordered.h"
#include "policy/field_managers.h"
#include "policy/rules/toleration/applier.h"

void ledger_done(struct ledger *ledger)
{
    json_object_put(ledger->written);
    json_object_put(ledger->own);
    json_object_put(ledger->own_before);
    json_object_put(ledger->carried);
    json_object_put(ledger->kept.tolerations);
    json_object_put(ledger->noted);
    json_object_put(ledger->withdrawn);
}

static const json_object *list_of(const struct kind *kind, const json_object *workload)
{
    return doc_array_at(kind_pod(kind, workload), "tolerations");
}

static const json_object *affinity_of(const struct kind *kind, const json_object *workload)
{
    return doc_at(kind_pod(kind, workload), "affinity");
}

bool ledger_has_entries(const struct subject *subject)
{
    return object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) != NULL ||
           object_annotation(subject->old, ADDED_TOLERATIONS_ANNOTATION) != NULL ||
           fence_in(affinity_of(subject->kind, subject->object)) != 0 ||
           fence_in(affinity_of(subject->kind, subject->old)) != 0;
}

bool ledger_is_too_long(const struct subject *subject)
{
    return doc_count(list_of(subject->kind, subject->object)) > 2 * MOST_TOLERATIONS ||
           doc_count(list_of(subject->kind, subject->old)) > 2 * MOST_TOLERATIONS;
}

static json_object *common_new(const json_object *list, const json_object *other)
{
    AUTO_JSON json_object *rest = tolerations_without(list, other);

    return doc_is_empty(other) ? NULL : tolerations_without(list, rest);
}

static json_object *pod_new(const json_object *pod, json_object *owned_tolerations,
                            json_object *owned_affinity)
{
    if (owned_tolerations == doc_at(pod, "tolerations") &&
        owned_affinity == doc_at(pod, "affinity")) {
        json_object_put(owned_tolerations);
        json_object_put(owned_affinity);
        return doc_share(pod);
    }
    json_object *copy = doc_shallow_copy(pod);

    doc_set(copy, "tolerations", owned_tolerations);
    doc_set(copy, "affinity", owned_affinity);
    return copy;
}

static const char *manager_of(const struct subject *subject)
{
    return subject->writer != NULL ? subject->writer->field_manager : NULL;
}

/* A manifest may have a copy of the note, with or without what that lists. */
static bool gives_note(const struct subject *subject, const json_object *noted)
{
    AUTO_JSON json_object *noted_before = note_read_new(subject->old);
    const char *manager = manager_of(subject);

    return noted != NULL && subject->writer != NULL &&
           (subject->old == NULL || !doc_equal(noted, noted_before) ||
            (manager != NULL &&
             field_managers_hold(subject->object, ADDED_TOLERATIONS_PATH, manager, NULL)));
}

/* Only a rollback brings withdrawn additions back. Any other writer means what it lists. */
static const json_object *returned_at(const struct ledger *ledger, const json_object *workload,
                                      const json_object *list, const json_object *noted)
{
    return !doc_is_empty(ledger->withdrawn) && applier_rolled_back(ledger->kind, workload)
               ? note_back_at(list, noted, ledger->withdrawn)
               : NULL;
}

static void read_write(struct ledger *ledger, const struct subject *subject,
                       const json_object *noted, const json_object *owners_list)
{
    const json_object *returned = returned_at(ledger, subject->object, ledger->written, noted);
    AUTO_JSON json_object *ours =
        tolerations_without(returned != NULL ? returned : noted, owners_list);
    const json_object *affinity = affinity_of(subject->kind, subject->object);
    json_object *own_affinity = fence_removed_new(affinity);
    bool is_update = ledger->before != subject->object;

    ledger->carried = common_new(ledger->written, ours);
    ledger->returns =
        returned != NULL && !doc_equal(ledger->written, list_of(ledger->kind, ledger->before));
    if (is_update && returned == NULL && !doc_is_empty(ledger->carried) &&
        applier_lists(subject, TOLERATIONS_PATH,
                      doc_count(ledger->carried) < doc_count(ledger->written))) {
        json_object_put(STEAL(ledger->carried));
    }
    ledger->lists_fence = is_update && ledger->trace == NULL && own_affinity != affinity &&
                          applier_lists(subject, REQUIRED_AFFINITY_PATH, false);
    ledger->own = pod_new(subject_pod(subject),
                          tolerations_without(ledger->written, ledger->carried), own_affinity);
}

static void read_before(struct ledger *ledger, const json_object *noted)
{
    const json_object *list = list_of(ledger->kind, ledger->before);
    const json_object *returned = returned_at(ledger, ledger->before, list, noted);
    const json_object *ours = returned != NULL ? returned : noted;
    AUTO_JSON json_object *own_before = tolerations_without(list, ours);
    AUTO_JSON json_object *newly_own =
        tolerations_without(doc_at(ledger->own, "tolerations"), own_before);

    ledger->noted = tolerations_without(ours, newly_own);
    ledger->kept = (struct additions){common_new(list, ledger->noted),
                                      fence_in(affinity_of(ledger->kind, ledger->before))};
    ledger->own_before = pod_new(kind_pod(ledger->kind, ledger->before),
                                 tolerations_without(list, ledger->kept.tolerations),
                                 fence_removed_new(affinity_of(ledger->kind, ledger->before)));
}

struct ledger ledger_of(const struct subject *subject, const json_object *owners_list)
{
    struct ledger ledger = {
        .kind = subject->kind,
        .trace = subject->old != NULL ? object_condition(subject->object, TRACE_TYPE) : NULL};
    AUTO_JSON json_object *noted = note_read_new(subject->object);
    AUTO_JSON json_object *put_in = skim_tree_new(doc_string_at(ledger.trace, "message"));

    bool is_given = ledger.trace == NULL && gives_note(subject, noted);
    bool is_true =
        !doc_is_empty(noted) && unordered_subset(noted, list_of(subject->kind, subject->object));
    ledger.restates = subject->old != NULL && ledger.trace == NULL &&
                      (text_equal(manager_of(subject), FIX_MANAGER) || (is_given && is_true));
    if (is_given && !is_true && !ledger.restates) {
        json_object_put(STEAL(noted));
    }
    ledger.before = subject->old == NULL || ledger.restates ? subject->object : subject->old;
    ledger.written = tolerations_without(list_of(subject->kind, subject->object),
                                         doc_count(put_in) <= 2 * MOST_TOLERATIONS ? put_in : NULL);
    /* A write that drops the note has replaced the whole object, and means no more by it. */
    ledger.withdrawn =
        note_withdrawn_new(noted != NULL && ledger.trace == NULL ? subject->object : subject->old);
    AUTO_JSON json_object *noted_before =
        ledger.before == subject->object ? doc_share(noted) : note_read_new(ledger.before);
    read_write(&ledger, subject, noted != NULL ? noted : noted_before, owners_list);
    read_before(&ledger, noted_before);
    return ledger;
}

bool ledger_placement_changes(const struct ledger *ledger)
{
    for (const char *const *field = DOC_PATH("tolerations", "nodeSelector", "nodeName");
         *field != NULL; field++) {
        if (!doc_equal(doc_at(ledger->own, *field), doc_at(ledger->own_before, *field))) {
            return true;
        }
    }
    return !doc_equal(scheduling_required_affinity(ledger->own),
                      scheduling_required_affinity(ledger->own_before));
}

json_object *ledger_placed_new(const json_object *own, const json_object *additions)
{
    if (doc_is_empty(own) != doc_is_empty(additions)) {
        return doc_share(doc_is_empty(own) ? additions : own);
    }
    json_object *list = doc_array_new();
    bool placed = false;

    DOC_EACH_ITEM (item, own) {
        if (!placed && toleration_is_timed(item.value)) {
            doc_append_all(list, additions);
            placed = true;
        }
        doc_append(list, doc_share(item.value));
    }
    doc_append_all(list, placed ? NULL : additions);
    return list;
}

/* Another order would be another revision, and so would {} in place of no affinity. */
json_object *ledger_pod_new(const struct ledger *ledger, struct additions additions)
{
    const json_object *list = doc_at(ledger->own, "tolerations");
    const json_object *affinity = doc_at(ledger->own, "affinity");
    bool same_list = doc_equal(list, doc_at(ledger->own_before, "tolerations")) &&
                     tolerations_are_same(additions.tolerations, ledger->kept.tolerations);
    bool same_affinity = doc_equal(affinity, doc_at(ledger->own_before, "affinity")) &&
                         additions.fence == ledger->kept.fence;

    return pod_new(ledger->own,
                   same_list ? doc_share(list_of(ledger->kind, ledger->before))
                             : ledger_placed_new(list, additions.tolerations),
                   same_affinity ? doc_share(affinity_of(ledger->kind, ledger->before))
                                 : fence_added_new(affinity, additions.fence, true));
}
