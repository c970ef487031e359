#include "policy/links/links.h"

#include "policy/links/inference.h"
#include "policy/links/learned.h"
#include "policy/links/schema.h"

enum outcome {
    OPEN,    /* another link may still have something to say */
    SETTLED, /* of this slot */
    STOPPED, /* of all slots, since an owner cannot be read */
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
                        "%s is not checked, because %s", title, why);
}

static bool names_slot(const struct profile_links *each, const struct trial *trial)
{
    return profile_links_cover_field(each, trial->lineage->subject, trial->slot->field,
                                     trial->slot->container.name) &&
           (!each->link->is_shorthand || each->profile == owner_profile(&trial->ancestor->owner));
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
    return link->exact && (wanted != NULL || pod_field_is_of_placement(link->to));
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
    struct trial other = *trial;

    for (size_t height = 0; lineage_at(trial->lineage, height) != NULL; height++) {
        other.ancestor = lineage_at(trial->lineage, height);
        const struct owner *owner = &other.ancestor->owner;

        for (struct profile_links each = {trial->lineage->subject->config,
                                          .ancestor = other.ancestor};
             owner->state == OWNER_FOUND && profile_links_next(&each);) {
            AUTO_JSON json_object *theirs = NULL;

            if (names_slot(&each, &other) &&
                owner_fields_read(owner->object, each.link->from, link->to, &theirs) &&
                !can_both_hold(link, wanted, each.link, theirs) &&
                is_in_force(&other, each.link, theirs)) {
                return (struct rival){each.link, owner,
                                      theirs != NULL && slot_holds(trial->slot, theirs)};
            }
        }
    }
    return (struct rival){0};
}

static enum outcome try_profile_link(const struct trial *trial, const struct profile_links *each)
{
    const struct subject *subject = trial->lineage->subject;
    const struct owner *owner = &trial->ancestor->owner;
    const struct link *link = each->link;
    AUTO_JSON json_object *wanted = NULL;
    AUTO_JSON json_object *seen = seen_new(trial, link);
    AUTO_FINDINGS struct findings found = {0};
    bool is_readable = owner_fields_read(owner->object, link->from, link->to, &wanted);
    bool exact = is_exact(link, wanted);
    struct rival rival = is_readable ? find_rival(trial, link, wanted) : (struct rival){0};

    if (is_readable && is_in_force(trial, link, wanted)) {
        breach_report(trial->lineage, trial->ancestor, trial->slot,
                      &(struct held_link){link->from, wanted, seen, BASIS_PROFILE, each->profile,
                                          .exact = exact, .is_contested = rival.link != NULL},
                      &found);
    }
    AUTO_FREE char *fault = !is_readable ? text_format("%s of %s is not %s", link->from,
                                                       owner->title, pod_field_type_name(link->to))
                            : subject->writer == NULL || found.count > 0
                                ? schema_pointer_fault_new(subject, owner, link->from, link->to)
                                : NULL;
    if (fault == NULL && found.count > 0 && rival.link != NULL && rival.is_followed) {
        fault = text_format("%s of %s and %s of %s want different values", link->from, owner->title,
                            rival.link->from, rival.owner->title);
    }
    if (fault != NULL) {
        finding_set_remedy(report_unknown(trial, fault), "correct the profile %s",
                           each->profile->name);
        return SETTLED;
    }
    enum outcome outcome = exact || found.count > 0 ? SETTLED : OPEN;
    findings_move(trial->out, &found);
    return outcome;
}

static enum outcome try_profiles(const struct trial *trial)
{
    for (struct profile_links each = {trial->lineage->subject->config, .ancestor = trial->ancestor};
         profile_links_next(&each);) {
        if (!names_slot(&each, trial)) {
            continue;
        }
        if (each.link->is_shorthand && pod_field_is_of_placement(each.link->to)) {
            return SETTLED;
        }
        if (trial->ancestor->owner.state != OWNER_FOUND) {
            report_unknown(trial, text_or(trial->ancestor->owner.why, "its owner is unknown"));
            return STOPPED;
        }
        if (try_profile_link(trial, &each) == SETTLED) {
            return SETTLED;
        }
    }
    return OPEN;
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
    enum outcome outcome = OPEN;
    bool is_linked = false;

    for (size_t height = 0; outcome == OPEN && lineage_at(lineage, height) != NULL; height++) {
        outcome = try_profiles(&(struct trial){lineage, lineage_at(lineage, height), slot, out});
    }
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

void links_check(struct lineage *lineage, pod_field_set fields, struct findings *out)
{
    const struct subject *subject = lineage->subject;

    if (subject->writer != NULL && !links_concern_write(subject, fields)) {
        return;
    }
    for (enum pod_field field = 0; field < POD_FIELD_COUNT; field++) {
        for (struct slot slot = slot_before(field, subject->object);
             (fields & POD_FIELD_BIT(field)) != 0 && slot_next(&slot);) {
            struct slot before = slot_in(&slot, subject->old);

            if ((subject->old == NULL || !doc_equal(slot_value(&slot), slot_value(&before))) &&
                check_slot(lineage, &slot, out) == STOPPED) {
                return;
            }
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
                out, subject, FINDING_UNKNOWN, "/metadata/ownerReferences",
                "the profile %s is for %s of %s, which the cluster does not serve; the nearest is "
                "its owner's kind, %s of %s",
                misspelt->name, misspelt->owner_kind, text_or(misspelt->owner_group, "any group"),
                ancestor->kind, ancestor->api.group);

            finding_set_remedy(finding, "correct the profile");
        }
        if (ancestor_speaks(ancestor) && ancestor_fields(lineage, ancestor)->is_partial) {
            findings_add(out, subject, FINDING_UNKNOWN, "/metadata/ownerReferences",
                         "no link is inferred from %s, because it has more than %d fields like a "
                         "pod's, or one that is more than %d deep or holds more than %d values",
                         ancestor->owner.title, MOST_OWNER_FIELDS, DEEPEST_OWNER_FIELD,
                         MOST_VALUES_IN_A_FIELD);
        }
    }
    if (lineage->fault != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, "/metadata/ownerReferences",
                     "not all of its owners are checked, because %s", lineage->fault);
    }
}

bool links_may_be_profiled(const struct subject *subject, pod_field_set fields)
{
    const struct config *config = subject->config;
    AUTO_OWNER struct owner direct = owner_identify(subject, subject->object);

    for (size_t i = 0; i < config->profile_count; i++) {
        const struct profile *profile = &config->profiles[i];

        for (size_t j = 0; j < profile->link_count; j++) {
            const struct link *link = &profile->links[j];

            if ((fields & POD_FIELD_BIT(link->to)) != 0 && !link->tentative &&
                (!link->is_shorthand ||
                 (profile == owner_profile(&direct) && !pod_field_is_of_placement(link->to))) &&
                profile_link_covers(profile, link, subject->kind, object_name(subject->object),
                                    "*")) {
                return true;
            }
        }
    }
    return false;
}

bool links_are_profiled(struct lineage *lineage, enum pod_field field)
{
    struct slot slot = {.field = field};

    for (size_t height = 0; links_may_be_profiled(lineage->subject, POD_FIELD_BIT(field)) &&
                            lineage_at(lineage, height) != NULL;
         height++) {
        struct trial trial = {lineage, lineage_at(lineage, height), .slot = &slot};

        for (struct profile_links each = {lineage->subject->config, .ancestor = trial.ancestor};
             profile_links_next(&each);) {
            if (trial.ancestor->owner.state == OWNER_FOUND && names_slot(&each, &trial)) {
                return true;
            }
        }
    }
    return false;
}

bool links_concern_write(const struct subject *subject, pod_field_set fields)
{
    return object_controller(subject->object) != NULL &&
           (weighs_guesses(subject) || links_may_be_profiled(subject, fields));
}
