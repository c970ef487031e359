#include "policy/links/breach.h"

#include <string.h>

#include "base/json/pointer.h"
#include "model/fence.h"
#include "model/image.h"
#include "model/tolerations.h"
#include "policy/links/amend.h"
#include "policy/links/extras.h"
#include "policy/links/learned.h"

/* Each is a list of parts. */
struct breach {
    struct lineage *lineage;
    struct ancestor *ancestor;
    const struct slot *slot;
    const struct held_link *link;
    json_object *missing;
    json_object *surplus; /* for an exact link, or else left over from what was seen */
    bool is_certain;      /* an exact link is broken by more than doubtful extras */
};

static void breach_done(struct breach *breach)
{
    json_object_put(breach->missing);
    json_object_put(breach->surplus);
}

bool breach_allows_selector_key(const struct profile *profile, const char *key)
{
    const char *stable = text_starts_with(key, "beta.") ? key + strlen("beta.") : key;

    return text_equal(stable, "kubernetes.io/os") || text_equal(stable, "kubernetes.io/arch") ||
           (profile != NULL && names_match(&profile->extra_node_selector_keys, key));
}

static bool may_be_extra(const struct breach *breach, const json_object *part)
{
    const struct profile *profile = breach->link->profile;
    struct doc_member label = doc_member_first(part);

    if (breach->slot->field == POD_NODE_SELECTOR) {
        return doc_member_load(&label) && breach_allows_selector_key(profile, label.key);
    }
    if (breach->slot->field != POD_TOLERATIONS) {
        return false;
    }
    AUTO_JSON json_object *added = tolerations_added_new(breach->lineage->subject->object);
    AUTO_JSON json_object *operators = doc_parse_printed(profile->extra_tolerations);
    return pod_field_contains(POD_TOLERATIONS, added, part) ||
           pod_field_contains(POD_TOLERATIONS, operators, part) ||
           (breach->link->wanted == NULL && catch_all_in(part));
}

static bool holds(const struct breach *breach, const struct slot *slot, const json_object *part)
{
    /* Only a whole reference can rule out a variant. */
    if (breach->link->exact && slot->field == POD_IMAGE &&
        !text_starts_with(doc_string(part), ":")) {
        return image_is_copy_of(doc_string(slot_value(slot)), doc_string(part));
    }
    return slot_holds(slot, part);
}

static json_object *surplus_new(struct breach *breach)
{
    const struct held_link *link = breach->link;
    enum pod_field field = breach->slot->field;

    if (!link->exact) {
        return learned_leftovers_new(breach->lineage, breach->ancestor, breach->slot, link->seen,
                                     link->wanted);
    }
    AUTO_JSON json_object *found = fence_removed_new(slot_value(breach->slot));
    AUTO_JSON json_object *parts =
        doc_count(found) > 0 && pod_field_is_small(found) ? pod_field_parts_new(found) : NULL;
    struct extras extras = {breach->lineage->subject, field, breach->ancestor->owner.object,
                            link->seen, .lacks_wanted = !doc_is_empty(breach->missing)};
    json_object *surplus = doc_array_new();
    breach->is_certain = extras.lacks_wanted;
    DOC_EACH_ITEM (part, parts) {
        enum extra_origin origin =
            pod_field_contains(field, link->wanted, part.value) || may_be_extra(breach, part.value)
                ? EXTRA_FOREIGN
                : extra_origin(&extras, part.value);

        breach->is_certain |= origin == EXTRA_STRAY;
        if (origin != EXTRA_FOREIGN) {
            doc_append(surplus, doc_share(part.value));
        }
    }
    return surplus;
}

/* Whether the write makes something wrong that was not. */
static bool is_new(const struct breach *breach)
{
    const struct subject *subject = breach->lineage->subject;
    struct slot before = slot_in(breach->slot, subject->old);
    /* One wrong image or class in place of another is a new fault. */
    bool is_new = subject->old == NULL || doc_string(breach->link->wanted) != NULL ||
                  breach->slot->field == POD_RESOURCES;

    DOC_EACH_ITEM (part, breach->missing) {
        is_new |= holds(breach, &before, part.value);
    }
    DOC_EACH_ITEM (part, breach->link->exact ? breach->surplus : NULL) {
        is_new |= !slot_holds(&before, part.value);
    }
    return is_new &&
           (breach->link->exact || subject->old == NULL || subject_is_persons_write(subject) ||
            slot_holds(&before, breach->link->wanted));
}

/* NULL where only the operator knows the value: its default, or how it spells an image. */
static json_object *patch_new(const struct breach *breach)
{
    const struct held_link *link = breach->link;
    const struct slot *slot = breach->slot;
    const char *image = slot->field == POD_IMAGE ? doc_string(link->wanted) : NULL;

    if (link->candidates > 0 || link->is_contested ||
        (link->wanted == NULL && !pod_field_is_of_placement(slot->field)) ||
        text_starts_with(image, ":") ||
        (image != NULL && !link->exact &&
         (image_relate(doc_string(slot_value(slot)), image) == IMAGE_UNRELATED ||
          strpbrk(text_or(strrchr(image, '/'), image), ":@") == NULL))) {
        return NULL;
    }
    json_object *value = NULL;
    if (link->exact && image != NULL) {
        value = doc_copy(link->wanted);
    } else if (!amend_value(slot->field, slot_value(slot), breach->surplus, link->wanted, &value)) {
        return NULL;
    }
    AUTO_FREE char *path = slot_path(slot);
    json_object *patch = doc_array_new();
    patch_append(patch, value != NULL ? "add" : "remove", path, value);
    return patch;
}

static char *problem_new(const struct breach *breach, bool is_leftover)
{
    const struct held_link *link = breach->link;
    const char *owner = breach->ancestor->owner.title;
    AUTO_FREE char *title = slot_title(breach->slot);
    bool is_plural =
        breach->slot->field == POD_TOLERATIONS || breach->slot->field == POD_TOPOLOGY_SPREAD;
    struct text problem = {0};

    text_printf(&problem, "%s %s %s, but %s ", title, is_plural ? "are" : "is",
                finding_show(slot_value(breach->slot)).text, owner);
    if (is_leftover) {
        text_printf(&problem, "no longer has %s in %s",
                    finding_show(doc_item(breach->surplus, 0)).text, link->from);
    } else {
        text_printf(&problem, "wants %s",
                    link->wanted != NULL ? finding_show(link->wanted).text : "none");
    }
    if (link->basis != BASIS_PROFILE && !is_leftover) {
        text_printf(&problem, " in %s", link->from);
    }
    if (link->basis != BASIS_PROFILE || is_leftover) {
        text_printf(&problem, " (the link is %s",
                    finding_basis_name(is_leftover ? BASIS_LEARNED : link->basis));
        if (link->candidates > 0) {
            text_printf(&problem, "; it may be for any of %zu workloads, and has reached none",
                        link->candidates);
        }
        text_append(&problem, ")");
    }
    return text_steal(&problem);
}

static void report(const struct breach *breach, bool is_leftover, struct findings *out)
{
    const struct subject *subject = breach->lineage->subject;
    const struct held_link *link = breach->link;
    AUTO_FREE char *path = slot_path(breach->slot);
    AUTO_FREE char *problem = problem_new(breach, is_leftover);
    struct finding *finding = findings_add(out, subject, FINDING_VIOLATION, path, "%s", problem);

    finding->basis = is_leftover ? BASIS_LEARNED : link->basis;
    finding->enforceable = finding->basis == BASIS_PROFILE && !link->is_contested && is_new(breach);
    finding->is_suggestion = finding->basis != BASIS_PROFILE;
    finding->patch = patch_new(breach);
    finding_set_values(finding, slot_value(breach->slot), link->wanted);
    if (!pod_field_is_of_placement(breach->slot->field) && link->candidates == 0) {
        finding->severity = subject_has_pods(subject) ? SEVERITY_HIGH : SEVERITY_LOW;
    }
    if (subject->writer != NULL) {
        finding_set_remedy(finding, "make the change in %s of the %s", link->from,
                           breach->ancestor->kind);
    } else if (finding->basis == BASIS_PROFILE) {
        finding_set_remedy(finding, "match it, or edit %s of the %s", link->from,
                           breach->ancestor->kind);
    } else {
        AUTO_TEXT struct text dismissal = {0};
        AUTO_FREE char *annotation = text_format(IGNORE_LINKS_ANNOTATION "=%s", link->from);

        text_append_shell_word(&dismissal, annotation);
        finding_set_remedy(finding,
                           "look at the operator's logs, or if this is on purpose, annotate the "
                           "%s with %s",
                           breach->ancestor->kind, dismissal.data);
    }
    if (link->exact && !breach->is_certain) {
        extras_doubt(finding);
    }
}

bool breach_report(struct lineage *lineage, struct ancestor *ancestor, const struct slot *slot,
                   const struct held_link *link, struct findings *out)
{
    AUTO(breach_done)
    struct breach breach = {lineage, ancestor, slot, link, .missing = doc_array_new()};
    AUTO_JSON json_object *parts = pod_field_parts_new(link->wanted);

    DOC_EACH_ITEM (part, parts) {
        if (!holds(&breach, slot, part.value)) {
            doc_append(breach.missing, doc_share(part.value));
        }
    }
    breach.surplus = surplus_new(&breach);
    bool is_leftover = !link->exact && doc_is_empty(breach.missing);
    /* An operator that has taken up a new value has acted, and what it kept may be its default. But
     * one more label in a selector leaves the pods fewer nodes, or none. */
    if (is_leftover && slot->field != POD_NODE_SELECTOR &&
        !pod_field_contains(slot->field, link->seen, link->wanted)) {
        return false;
    }
    if ((doc_is_empty(breach.missing) && doc_is_empty(breach.surplus)) ||
        (is_leftover &&
         (!ancestor_speaks(ancestor) || ancestor_dismisses(lineage, ancestor, link->from)))) {
        return false;
    }
    report(&breach, is_leftover, out);
    return true;
}
