#include "policy/links/links.h"

#include "policy/links/inference.h"
#include "policy/links/learned.h"
#include "policy/links/profiled.h"
#include "policy/links/schema.h"

#define USUAL_SELECTOR "/spec/nodeSelector"

enum outcome {
    OPEN,    /* another link may still have something to say */
    SETTLED, /* of this slot */
    STOPPED, /* of all slots that may need an owner which cannot be read */
};

/* One slot against one owner. */
struct trial {
    struct lineage *lineage;
    struct ancestor *ancestor;
    const struct slot *slot;
    struct findings *out;
};

static struct finding *report_unknown(const struct trial *trial, const char *why)
{
    AUTO_FREE char *title = slot_title(trial->slot);
    AUTO_FREE char *path = slot_path(trial->slot);

    return findings_add(trial->out, trial->lineage->subject, FINDING_UNKNOWN, path,
                        "%s %s not checked, because %s", title, slot_verb(trial->slot), why);
}

/* The controller's memory is newer than a profile's. */
static json_object *seen_new(const struct trial *trial, const struct link *link)
{
    const json_object *remembered =
        learned_seen(trial->lineage->subject, trial->ancestor, trial->slot, link->from);

    return remembered != NULL ? doc_share(remembered)
                              : link_seen_new(link, trial->ancestor->owner.object);
}

/* An owner that names no image, resources or class leaves the choice to its operator. */
static bool is_exact(const struct link *link, const json_object *wanted)
{
    return link->exact && (wanted != NULL || pod_field_is(link->to, FIELD_PLACEMENT));
}

static bool is_in_force(const struct trial *trial, const struct link *link,
                        const json_object *wanted)
{
    return is_exact(link, wanted) || (ancestor_speaks(trial->ancestor) &&
                                      !inference_is_overruled(trial->lineage, trial->ancestor,
                                                              trial->slot, link->from, true));
}

static bool can_both_hold(const struct link *a, const json_object *a_wants, const struct link *b,
                          const json_object *b_wants)
{
    if (is_exact(a, a_wants) || is_exact(b, b_wants)) {
        return (!is_exact(a, a_wants) || pod_field_contains(a->to, a_wants, b_wants)) &&
               (!is_exact(b, b_wants) || pod_field_contains(a->to, b_wants, a_wants));
    }
    AUTO_JSON json_object *both = pod_field_merged_new(a->to, b_wants, NULL, a_wants);
    return pod_field_contains(a->to, both, b_wants);
}

/* Another link of the same slot, which wants something else. */
struct rival {
    const struct link *link; /* NULL if there is none */
    const struct owner *owner;
    bool is_followed;
};

static struct rival find_rival(const struct trial *trial, const struct link *link,
                               const json_object *wanted)
{
    for (struct slot_links each = {trial->lineage, .slot = trial->slot}; slot_links_next(&each);) {
        struct trial other = {trial->lineage, each.ancestor, .slot = trial->slot};
        AUTO_JSON json_object *theirs = NULL;

        if (each.ancestor->owner.state == OWNER_FOUND && slot_links_read(&each, &theirs) &&
            !can_both_hold(link, wanted, each.at.link, theirs) &&
            is_in_force(&other, each.at.link, theirs)) {
            return (struct rival){each.at.link, &each.ancestor->owner,
                                  theirs != NULL && slot_holds(trial->slot, theirs)};
        }
    }
    return (struct rival){0};
}

/* Nothing is denied or repaired for a link that has a rival. If the slot follows that, this gives
 * the fault. */
static char *yield_to_rival(const struct trial *trial, const struct link *link,
                            const json_object *wanted, struct findings *found)
{
    struct rival rival = find_rival(trial, link, wanted);

    for (size_t i = 0; rival.link != NULL && i < found->count; i++) {
        found->items[i].enforceable = false;
        json_object_put(STEAL(found->items[i].patch));
    }
    return rival.link != NULL && rival.is_followed
               ? text_format("%s of %s and %s of %s want different values", link->from,
                             trial->ancestor->owner.title, rival.link->from, rival.owner->title)
               : NULL;
}

static enum outcome try_profile_link(const struct trial *trial, const struct slot_links *each)
{
    const struct subject *subject = trial->lineage->subject;
    const struct owner *owner = &trial->ancestor->owner;
    const struct link *link = each->at.link;
    AUTO_JSON json_object *wanted = NULL;
    AUTO_JSON json_object *seen = seen_new(trial, link);
    AUTO_FINDINGS struct findings found = {0};
    bool is_readable = slot_links_read(each, &wanted);
    struct held_link held = {
        .from = link->from,
        .wanted = wanted,
        .seen = seen,
        .basis = subject->guessed_owner != NULL ? BASIS_INFERRED : BASIS_PROFILE,
        .profile = each->at.profile,
        .exact = is_exact(link, wanted),
        .is_brief = link->is_shorthand && pod_field_is(link->to, FIELD_PLACEMENT),
    };

    if (is_readable && is_in_force(trial, link, wanted)) {
        breach_report(trial->lineage, trial->ancestor, trial->slot, &held, &found);
    }
    AUTO_FREE char *fault = !is_readable ? text_format("%s of %s is not %s", link->from,
                                                       owner->title, link->to->type_name)
                            : subject->writer == NULL || found.count > 0
                                ? schema_pointer_fault_new(subject, owner, link->from, link->to)
                                : NULL;
    if (fault == NULL && found.count > 0) {
        fault = yield_to_rival(trial, link, wanted, &found);
    }
    if (fault != NULL) {
        finding_set_remedy(report_unknown(trial, fault), "correct the profile %s",
                           held.profile->name);
        return SETTLED;
    }
    enum outcome outcome = held.exact || found.count > 0 ? SETTLED : OPEN;
    findings_move(trial->out, &found);
    return outcome;
}

static enum outcome try_profiles(struct lineage *lineage, const struct slot *slot,
                                 struct findings *out)
{
    for (struct slot_links each = {lineage, .slot = slot}; slot_links_next(&each);) {
        struct trial trial = {lineage, each.ancestor, slot, out};

        if (each.ancestor->owner.state != OWNER_FOUND) {
            report_unknown(&trial, text_or(each.ancestor->owner.why, "its owner is unknown"));
            return STOPPED;
        }
        if (try_profile_link(&trial, &each) == SETTLED) {
            return SETTLED;
        }
    }
    return OPEN;
}

static bool is_profiled(struct lineage *lineage, const struct slot *slot)
{
    for (struct slot_links each = {lineage, .slot = slot}; slot_links_next(&each);) {
        if (each.ancestor->owner.state == OWNER_FOUND) {
            return true;
        }
    }
    return false;
}

/* The usual link needs no profile: an owner's spec.nodeSelector is for its DaemonSets. This gives
 * what it wants of the slot, or NULL if it does not hold. */
static json_object *usual_selector_new(struct lineage *lineage, const struct slot *slot,
                                       struct profiled_fields profiled)
{
    const struct subject *subject = lineage->subject;

    if (slot->field != POD_NODE_SELECTOR || !kind_is(subject->kind, KIND_PER_NODE) ||
        (profiled.by_keys & POD_FIELD_BIT(slot->field)) != 0) {
        return NULL;
    }
    AUTO_OWNER struct owner named = owner_identify(subject);
    struct ancestor *direct =
        named.state == OWNER_NAMED && !named.uncovered ? lineage_at(lineage, 0) : NULL;
    AUTO_JSON json_object *wanted = NULL;

    if (direct == NULL || direct->owner.state != OWNER_FOUND ||
        !owner_fields_read(direct->owner.object, USUAL_SELECTOR, slot->field, &wanted) ||
        wanted == NULL || ancestor_dismisses(lineage, direct, USUAL_SELECTOR) ||
        inference_is_overruled(lineage, direct, slot, USUAL_SELECTOR, false)) {
        return NULL;
    }
    if (subject_is_persons_write(subject)) {
        return STEAL(wanted);
    }
    bool yields = !ancestor_speaks(direct) ||
                  ((profiled.all & POD_FIELD_BIT(slot->field)) != 0 && is_profiled(lineage, slot));
    return yields ? NULL : STEAL(wanted);
}

/* Operators add labels of their own, so it is exact only for a person. */
static enum outcome try_usual(struct lineage *lineage, const struct slot *slot,
                              struct profiled_fields profiled, struct findings *out)
{
    AUTO_JSON json_object *wanted = usual_selector_new(lineage, slot, profiled);

    if (wanted == NULL) {
        return OPEN;
    }
    struct ancestor *direct = lineage_at(lineage, 0);
    struct held_link held = {
        .from = USUAL_SELECTOR,
        .wanted = wanted,
        .basis = BASIS_INFERRED,
        .profile = direct->owner.profile,
        .exact = subject_is_persons_write(lineage->subject),
        .is_brief = true,
    };
    return breach_report(lineage, direct, slot, &held, out) ? SETTLED : OPEN;
}

/* Only the nearest owner that has such links counts. */
static enum outcome try_learned(const struct trial *trial, bool *is_linked)
{
    AUTO_JSON json_object *links =
        *is_linked ? NULL : learned_for_slot_new(trial->lineage, trial->ancestor, trial->slot);

    *is_linked |= !doc_is_empty(links);
    DOC_EACH_ITEM (link, links) {
        const char *from = doc_string_at(link.value, "from");
        AUTO_JSON json_object *wanted = NULL;

        if (owner_fields_read(trial->ancestor->owner.object, from, trial->slot->field, &wanted) &&
            !ancestor_dismisses(trial->lineage, trial->ancestor, from) &&
            !inference_is_overruled(trial->lineage, trial->ancestor, trial->slot, from, true) &&
            breach_report(trial->lineage, trial->ancestor, trial->slot,
                          &(struct held_link){from, wanted, doc_at(link.value, "seen"),
                                              .basis = BASIS_LEARNED},
                          trial->out)) {
            return SETTLED;
        }
    }
    return OPEN;
}

static enum outcome try_inferred(const struct trial *trial)
{
    const struct subject *subject = trial->lineage->subject;
    struct inferred inferred = inference_unmet(trial->lineage, trial->ancestor, trial->slot);
    struct slot before = slot_in(trial->slot, subject->old);

    if (inferred.is_beyond_limits && subject->writer == NULL &&
        !ancestor_fields(trial->lineage, trial->ancestor)->is_partial) {
        report_unknown(trial, "its owner's other workloads are unknown, or the owner has more of "
                              "them or of such fields than links are inferred for");
        return STOPPED;
    }
    /* Admission does not see the family, so it speaks only of a value that the write takes out. */
    if (inferred.field == NULL ||
        (subject->writer != NULL && !slot_holds(&before, inferred.field->value))) {
        return OPEN;
    }
    breach_report(trial->lineage, trial->ancestor, trial->slot,
                  &(struct held_link){inferred.field->pointer, inferred.field->value,
                                      .basis = BASIS_INFERRED, .candidates = inferred.candidates},
                  trial->out);
    return SETTLED;
}

/* An operator's own write needs no warning that rests on a guess. */
static bool weighs_guesses(const struct subject *subject)
{
    return subject->writer == NULL || (subject_is_persons_write(subject) && subject->old != NULL);
}

static enum outcome check_slot(struct lineage *lineage, const struct slot *slot,
                               struct findings *out)
{
    enum outcome outcome = try_profiles(lineage, slot, out);
    bool is_linked = false;

    for (size_t height = 0; outcome == OPEN && height < lineage->count; height++) {
        struct trial trial = {lineage, lineage_at(lineage, height), slot, out};

        /* Nothing from further up gets past it. */
        if (ancestor_is_paused(trial.ancestor)) {
            break;
        }
        if (weighs_guesses(lineage->subject) && ancestor_speaks(trial.ancestor)) {
            outcome = try_learned(&trial, &is_linked);
            outcome = outcome == OPEN ? try_inferred(&trial) : outcome;
        }
    }
    return outcome;
}

void links_check(struct lineage *lineage, unsigned traits, struct findings *out)
{
    const struct subject *subject = lineage->subject;

    if (subject_likely_owner(subject) == NULL) {
        return;
    }
    struct profiled_fields profiled = profiled_fields_of(subject);
    pod_field_set if_changed = weighs_guesses(subject) ? ~(pod_field_set)0 : profiled.all;

    for (struct slot slot = slots_before(traits, subject->kind, subject->object);
         slot_next(&slot);) {
        pod_field_set bit = POD_FIELD_BIT(slot.field);
        bool is_due = (profiled.by_keys & bit) != 0 ||
                      ((if_changed & bit) != 0 &&
                       (subject->old == NULL || slot_differs(&slot, subject->old)));

        if (try_usual(lineage, &slot, profiled, out) == OPEN && is_due &&
            check_slot(lineage, &slot, out) == STOPPED) {
            if_changed = 0;
        }
    }
}

void links_check_lineage(struct lineage *lineage, struct findings *out)
{
    const struct subject *subject = lineage->subject;

    for (size_t height = 0; lineage_at(lineage, height) != NULL; height++) {
        struct ancestor *ancestor = lineage_at(lineage, height);
        const struct profile *misspelt = schema_find_misspelt(subject, ancestor);

        if (misspelt != NULL) {
            struct finding *finding = findings_add(
                out, subject, FINDING_UNKNOWN, OWNERS_PATH,
                "the profile %s is for %s of %s, which the cluster does not serve; the nearest is "
                "its owner's kind, %s of %s",
                misspelt->name, misspelt->owner_kind, text_or(misspelt->owner_group, "any group"),
                ancestor->kind, ancestor->api.group);

            finding_set_remedy(finding, "correct the profile");
        }
        if (ancestor_speaks(ancestor) && ancestor_fields(lineage, ancestor)->is_partial) {
            findings_add(out, subject, FINDING_UNKNOWN, OWNERS_PATH,
                         "no link is inferred from %s, because it has more than %d fields like a "
                         "pod's, or one that is more than %d deep or holds more than %d values",
                         ancestor->owner.title, MOST_OWNER_FIELDS, DEEPEST_OWNER_FIELD,
                         MOST_VALUES_IN_A_FIELD);
        }
    }
    if (lineage->fault != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, OWNERS_PATH,
                     "not all of its owners are checked, because %s", lineage->fault);
    }
}

static bool is_sound(const struct slot_links *each)
{
    const struct owner *owner = &each->ancestor->owner;
    AUTO_JSON json_object *wanted = NULL;

    if (owner->state != OWNER_FOUND || !slot_links_read(each, &wanted)) {
        return false;
    }
    AUTO_FREE char *fault = schema_pointer_fault_new(each->lineage->subject, owner,
                                                     each->at.link->from, each->slot->field);
    return fault == NULL;
}

bool links_guard_placement(struct lineage *lineage)
{
    struct profiled_fields profiled = profiled_fields_of(lineage->subject);
    struct slot selector =
        slot_before(POD_NODE_SELECTOR, lineage->subject->kind, lineage->subject->object);
    AUTO_JSON json_object *usual = usual_selector_new(lineage, &selector, profiled);

    for (struct slot slot =
             slots_before(FIELD_PLACEMENT, lineage->subject->kind, lineage->subject->object);
         slot_next(&slot);) {
        for (struct slot_links each = {lineage, .slot = &slot};
             (profiled.all & POD_FIELD_BIT(slot.field)) != 0 && slot_links_next(&each);) {
            if (is_sound(&each)) {
                return true;
            }
        }
    }
    return usual != NULL;
}
