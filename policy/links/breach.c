#include "policy/links/breach.h"

#include <string.h>

#include "base/json/pointer.h"
#include "base/json/skim.h"
#include "policy/links/extras.h"
#include "policy/links/learned.h"

/* Each is a list of parts. */
struct breach {
    struct lineage *lineage;
    struct ancestor *ancestor;
    const struct slot *slot;
    const struct held_link *link;
    json_object *missing;
    json_object *surplus;  /* for an exact link, or else left over from what was seen */
    json_object *doubtful; /* those of an exact link's surplus that may be another webhook's */
};

static void breach_done(struct breach *breach)
{
    json_object_put(breach->missing);
    json_object_put(breach->surplus);
    json_object_put(breach->doubtful);
}

static const char *label_key(const json_object *part)
{
    struct doc_member label = doc_member_first(part);

    return doc_member_load(&label) ? label.key : "";
}

static bool may_be_extra_label(const struct breach *breach, const json_object *part)
{
    const struct held_link *link = breach->link;
    const char *key = label_key(part);
    const char *stable = text_starts_with(key, "beta.") ? key + strlen("beta.") : key;
    struct slot before = slot_in(breach->slot, breach->lineage->subject->old);

    /* With no profile's word, what it had before this write may be its operator's. */
    return text_equal(stable, "kubernetes.io/os") || text_equal(stable, "kubernetes.io/arch") ||
           (link->profile != NULL && names_match(&link->profile->extra_node_selector_keys, key)) ||
           (link->basis != BASIS_PROFILE &&
            pod_field_contains(POD_NODE_SELECTOR, slot_value(&before), part));
}

static bool may_be_extra_toleration(const struct breach *breach, const json_object *part)
{
    AUTO_JSON json_object *operators = skim_tree_new(breach->link->profile->extra_tolerations);
    const struct lineage *lineage = breach->lineage;

    return pod_field_contains(POD_TOLERATIONS, operators, part) ||
           (doc_is_empty(pointer_get(breach->ancestor->owner.object, breach->link->from)) &&
            subject_adding_rule(lineage->subject)
                ->additions->excuse(lineage->subject, &lineage->ancestors[0].owner, part));
}

static bool may_be_extra(const struct breach *breach, const json_object *part)
{
    return breach->slot->field == POD_NODE_SELECTOR
               ? may_be_extra_label(breach, part)
               : breach->slot->field == POD_TOLERATIONS && may_be_extra_toleration(breach, part);
}

static bool holds(const struct breach *breach, const struct slot *slot, const json_object *part)
{
    if (breach->link->exact && slot->field->contains_exactly != NULL) {
        return slot->field->contains_exactly(slot_value(slot), part);
    }
    return slot_holds(slot, part);
}

static json_object *surplus_new(struct breach *breach)
{
    const struct held_link *link = breach->link;
    const struct pod_field *field = breach->slot->field;

    if (!link->exact) {
        return learned_leftovers_new(breach->lineage, breach->ancestor, breach->slot, link->seen,
                                     link->wanted);
    }
    AUTO_JSON json_object *found = subject_adding_rule(breach->lineage->subject)
                                       ->additions->unmarked_new(slot_value(breach->slot));
    AUTO_JSON json_object *parts = doc_count(found) > 0 ? pod_field_parts_new(found) : NULL;
    struct extras extras = {breach->lineage->subject, field, breach->ancestor->owner.object,
                            link->seen, .lacks_wanted = !doc_is_empty(breach->missing)};
    json_object *surplus = doc_array_new();
    breach->doubtful = doc_array_new();
    DOC_EACH_ITEM (part, parts) {
        enum extra_origin origin =
            pod_field_contains(field, link->wanted, part.value) || may_be_extra(breach, part.value)
                ? EXTRA_FOREIGN
                : extra_origin(&extras, part.value);

        if (origin == EXTRA_DOUBTFUL) {
            doc_append(breach->doubtful, doc_share(part.value));
        }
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
    bool is_new = subject->old == NULL || pod_field_is(breach->slot->field, FIELD_ATOMIC);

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

static json_object *patch_new(const struct breach *breach)
{
    struct field_fix fix = {breach->slot->field, slot_value(breach->slot), breach->surplus,
                            breach->link->wanted, .is_exact = breach->link->exact};

    if (breach->link->candidates > 0 || !pod_field_fix(&fix)) {
        json_object_put(fix.value);
        return NULL;
    }
    AUTO_FREE char *path = slot_path(breach->slot);
    json_object *patch = doc_array_new();
    patch_append(patch, fix.value != NULL ? "add" : "remove", path, fix.value);
    return patch;
}

static char *problem_new(const struct breach *breach, bool is_leftover)
{
    const struct held_link *link = breach->link;
    const char *owner = breach->ancestor->owner.title;
    AUTO_FREE char *title = slot_title(breach->slot);
    struct text problem = {0};

    text_printf(&problem, "%s %s %s, but %s ", title, slot_verb(breach->slot),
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

/* "Instead" fits only a write that is being turned away. */
static void set_brief_remedy(const struct breach *breach, bool is_new, struct finding *finding)
{
    if (is_new && breach->lineage->subject->writer != NULL) {
        finding_set_remedy(finding, "edit the %s instead", breach->ancestor->kind);
    } else {
        finding_set_remedy(finding, "match it, or edit the %s", breach->ancestor->kind);
    }
}

static struct finding *report_label(const struct breach *breach, const json_object *part,
                                    struct findings *out)
{
    const struct subject *subject = breach->lineage->subject;
    const struct held_link *link = breach->link;
    struct slot before = slot_in(breach->slot, subject->old);
    const char *key = label_key(part);
    const json_object *found = doc_at(slot_value(breach->slot), key);
    const json_object *wanted = doc_at(link->wanted, key);
    bool is_new = subject->old == NULL || !doc_equal(found, doc_at(slot_value(&before), key)) ||
                  (wanted != NULL && slot_holds(&before, part));
    AUTO_FREE char *whole_path = slot_path(breach->slot);
    AUTO_FREE char *path = pointer_join(whole_path, key);
    AUTO_JSON json_object *name = doc_string_new(key);
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, path, "nodeSelector %s is %s, but %s wants %s",
        finding_show(name).text, finding_show(found).text, breach->ancestor->owner.title,
        wanted != NULL ? finding_show(wanted).text : "none");

    finding->basis = link->basis;
    finding->enforceable = is_new && link->exact;
    finding->patch = doc_array_new();
    if (doc_is_empty(slot_value(breach->slot))) {
        patch_append(finding->patch, "add", whole_path, doc_copy(link->wanted));
    } else {
        patch_append(finding->patch, wanted != NULL ? "add" : "remove", path, doc_copy(wanted));
    }
    set_brief_remedy(breach, is_new, finding);
    if (link->basis != BASIS_PROFILE && !finding->enforceable) {
        finding_set_remedy(finding, "%s (the link to its %s is inferred)", finding->remedy,
                           link->from);
    }
    return finding_set_values(finding, found, wanted);
}

static void report_labels(const struct breach *breach, struct findings *out)
{
    DOC_EACH_ITEM (part, breach->missing) {
        report_label(breach, part.value, out);
    }
    DOC_EACH_ITEM (part, breach->surplus) {
        if (doc_at(breach->link->wanted, label_key(part.value)) != NULL) {
            continue;
        }
        struct finding *finding = report_label(breach, part.value, out);
        DOC_EACH_ITEM (doubtful, breach->doubtful) {
            if (doubtful.value == part.value) {
                extras_doubt(finding);
            }
        }
    }
}

/* Stored records hold a digest of it, which for a brief link is of the owner's own spelling. */
static const json_object *wanted_as_recorded(const struct breach *breach)
{
    const struct held_link *link = breach->link;
    const json_object *listed = pointer_get(breach->ancestor->owner.object, link->from);

    return link->is_brief && (link->wanted == NULL || !doc_is_empty(listed)) ? listed
                                                                             : link->wanted;
}

static void report(const struct breach *breach, bool is_leftover, struct findings *out)
{
    const struct subject *subject = breach->lineage->subject;
    const struct held_link *link = breach->link;
    AUTO_FREE char *path = slot_path(breach->slot);
    AUTO_FREE char *problem = problem_new(breach, is_leftover);
    struct finding *finding = findings_add(out, subject, FINDING_VIOLATION, path, "%s", problem);

    finding->basis = is_leftover ? BASIS_LEARNED : link->basis;
    finding->enforceable = finding->basis == BASIS_PROFILE && is_new(breach);
    finding->is_suggestion = finding->basis != BASIS_PROFILE;
    finding->patch = patch_new(breach);
    finding_set_values(finding, slot_value(breach->slot), wanted_as_recorded(breach));
    if (!pod_field_is(breach->slot->field, FIELD_PLACEMENT) && link->candidates == 0) {
        finding->severity = subject_has_pods(subject) ? SEVERITY_HIGH : SEVERITY_LOW;
    }
    if (link->is_brief) {
        set_brief_remedy(breach, finding->enforceable, finding);
    } else if (subject->writer != NULL) {
        finding_set_remedy(finding, "make the change in %s of the %s", link->from,
                           breach->ancestor->kind);
    } else if (finding->basis == BASIS_PROFILE) {
        finding_set_remedy(finding, "match it, or edit %s of the %s", link->from,
                           breach->ancestor->kind);
    } else {
        AUTO_FREE char *remedy = links_dismissal_new(breach->ancestor->kind, link->from);

        finding_set_remedy(finding, "%s", remedy);
    }
    if (link->exact && doc_is_empty(breach->missing) &&
        doc_count(breach->doubtful) == doc_count(breach->surplus)) {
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
    if (link->is_brief && slot->field == POD_NODE_SELECTOR) {
        report_labels(&breach, out);
    } else {
        report(&breach, is_leftover, out);
    }
    return true;
}
