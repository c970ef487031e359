#include "policy/links/extras.h"

#include "model/object.h"

bool extras_is_stranger(const json_object *workload, const json_object *entry)
{
    bool has_maker = false;

    DOC_EACH_ITEM (other, doc_at(workload, "metadata", "managedFields")) {
        if (doc_at(other.value, "fieldsV1", "f:metadata", "f:ownerReferences") != NULL) {
            if (doc_equal(doc_at(other.value, "manager"), doc_at(entry, "manager"))) {
                return false;
            }
            has_maker = true;
        }
    }
    return has_maker;
}

/* Who holds a field. The API server notes that before admission, so what a webhook adds is
 * nobody's. */
struct holders {
    bool are_known;
    bool any;
    bool writer;
    bool maker;
    bool stranger;
    bool person;
};

static struct holders holders_of(const struct subject *subject, const struct pod_field *field)
{
    const json_object *entries = doc_at(subject->object, "metadata", "managedFields");
    struct holders holders = {.are_known = !doc_is_empty(entries)};

    DOC_EACH_ITEM (entry, entries) {
        const char *manager = doc_string_at(entry.value, "manager");

        /* A repair gives up the fields that it wrote. */
        holders.any |= text_starts_with(manager, "holdfast");
        if (slot_held_by(field, subject->kind, entry.value) != NULL) {
            bool is_stranger = extras_is_stranger(subject->object, entry.value);

            holders.any = true;
            holders.writer |=
                subject->writer != NULL && text_equal(manager, subject->writer->field_manager);
            holders.maker |= !is_stranger;
            holders.stranger |= is_stranger;
            holders.person |= is_stranger && object_manager_is_by_hand(entry.value);
        }
    }
    return holders;
}

enum extra_origin extra_origin(const struct extras *extras, const json_object *part)
{
    const struct subject *subject = extras->subject;
    const struct writer *writer = subject->writer;

    /* Admission cannot tell what an operator sent from what other webhooks made of it. */
    if (writer != NULL && !subject_is_persons_write(subject)) {
        return EXTRA_FOREIGN;
    }
    struct holders holders = holders_of(subject, extras->field);
    if (writer != NULL) {
        return holders.are_known && writer->field_manager != NULL && !holders.writer ? EXTRA_FOREIGN
                                                                                     : EXTRA_STRAY;
    }
    if (holders.person || pod_field_contains(extras->field, extras->seen, part) ||
        subject_adding_rule(subject)->additions->include(subject, extras->field, part)) {
        return EXTRA_STRAY;
    }
    /* An owner that was never edited has dropped nothing. One with no generation is a manifest, and
     * no webhook has seen those. */
    int64_t generation = doc_int_at(extras->owner, "metadata", "generation");
    /* Whoever holds a field gave it something, and so most likely its only part. */
    const json_object *found = doc_at(subject_pod(subject), extras->field->name);
    bool is_holders = holders.stranger || (holders.maker && doc_equal(found, part));
    if (!is_holders &&
        (extras->seen != NULL || generation == 1 || (holders.are_known && !holders.any))) {
        return EXTRA_FOREIGN;
    }
    return generation == 0 || extras->lacks_wanted ? EXTRA_STRAY : EXTRA_DOUBTFUL;
}

void extras_doubt(struct finding *finding)
{
    finding->basis = BASIS_INFERRED;
    finding->is_suggestion = true;
    finding->severity = SEVERITY_LOW;
    finding_set_remedy(finding, "if the owner has dropped the rest, look at the operator's logs; "
                                "if another webhook adds it, this is in order");
}
