#include "policy/family/bare_pods.h"

#include "model/slot.h"
#include "policy/config/config.h"
#include "policy/family/comparison.h"

static bool pod_holds(const struct child *child, const struct owner_field *field)
{
    for (struct slot slot = slot_before(field->field, child->kind, child->object);
         slot_next(&slot);) {
        /* An operator may pin an image by its digest. */
        if (slot_holds(&slot, field->value) ||
            (field->field == POD_IMAGE &&
             strchr(text_or(doc_string(slot_value(&slot)), ""), '@'))) {
            return true;
        }
    }
    return false;
}

static bool follows_another_field(const struct asked *asked, const struct child *child)
{
    const struct wishes *wishes = &asked->comparison->wishes;

    for (size_t i = 0; i < wishes->count; i++) {
        const struct wish *other = &wishes->items[i];

        if (other != asked->wish && other->pod_field != NULL && other->pod_field->value != NULL &&
            other->pod_field->field == asked->wish->pod_field->field &&
            pod_holds(child, other->pod_field)) {
            AUTO_AUDIENCE struct audience theirs = audience_of(asked->family, wishes, other, NULL);

            if (audience_has(&theirs, child, NULL) ||
                (theirs.count == 0 && !asked->audience->is_named)) {
                return true;
            }
        }
    }
    return false;
}

static void report_pod(const struct asked *asked, const struct child *pod, struct findings *out)
{
    const struct owner_field *field = asked->wish->pod_field;
    struct slot slot = slot_before(field->field, pod->kind, pod->object);

    while (slot_next(&slot) &&
           !(audience_has(asked->audience, pod, slot.container.name) &&
             (slot.container.name == NULL || container_keeps_running(&slot.container)))) {
    }
    AUTO_FREE char *path = slot_path(&slot);
    AUTO_FREE char *title = slot_title(&slot);
    AUTO_FREE char *owner = subject_title(asked->subject);
    struct finding *finding =
        findings_add(out, asked->subject, FINDING_VIOLATION, path,
                     "%s %s %s, but %s wants %s in %s (the link is inferred)", title,
                     slot_verb(&slot), finding_show(slot_value(&slot)).text, owner,
                     finding_show(field->value).text, field->pointer);

    family_blame(finding_set_values(finding, slot_value(&slot), field->value), asked->subject, pod,
                 field->pointer, BASIS_INFERRED);
}

/* They are replaced one by one, so one that has the value shows the operator at work. */
static void check_pod_field(const struct asked *asked, struct findings *out)
{
    const struct family *family = asked->family;
    const struct child *stale = NULL;

    for (size_t i = 0; i < family->count; i++) {
        const struct child *child = &family->children[i];

        if (!audience_has(asked->audience, child, NULL)) {
            continue;
        }
        if (child_is_in_motion(child) || pod_holds(child, asked->wish->pod_field)) {
            return;
        }
        if (stale == NULL && kind_is(child->kind, KIND_POD) &&
            !follows_another_field(asked, child) &&
            !family_dismisses(asked->subject, child, asked->wish->pointer)) {
            stale = child;
        }
    }
    if (stale != NULL) {
        report_pod(asked, stale, out);
    }
}

void bare_pods_check(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);
    unsigned traits = subject->config->rules[subject->rule]->linked_fields;
    bool has_pods = false;

    for (size_t i = 0; i < family->count; i++) {
        has_pods |= kind_is(family->children[i].kind, KIND_POD);
    }
    const struct comparison *comparison =
        has_pods && family_is_comparable(family) ? comparison_of(family) : NULL;
    for (size_t i = 0; comparison != NULL && i < comparison->wishes.count; i++) {
        const struct wish *wish = &comparison->wishes.items[i];

        if (wish->pod_field != NULL && wish->pod_field->value != NULL &&
            pod_field_is(wish->pod_field->field, traits)) {
            AUTO_AUDIENCE struct audience audience =
                audience_of(family, &comparison->wishes, wish, NULL);

            check_pod_field(&(struct asked){subject, family, comparison, wish, &audience}, out);
        }
    }
}
