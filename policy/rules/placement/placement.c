/* A workload whose placement differs from its owner's runs on the wrong nodes. This file compares
 * what a profile's nodeSelector and tolerations name, and a DaemonSet with its owner's
 * spec.nodeSelector. All other links are those of policy/links. */
#include "base/json/pointer.h"
#include "model/scheduling.h"
#include "model/tolerations.h"
#include "model/unordered.h"
#include "policy/links/extras.h"
#include "policy/links/inference.h"
#include "policy/links/learned.h"
#include "policy/links/links.h"
#include "policy/links/owner_edit.h"
#include "policy/links/schema.h"
#include "policy/rules/placement/parking.h"
#include "policy/stranding.h"
#include "policy/wanted_placement.h"

#define NODE_SELECTOR_PATH POD_SPEC_PATH "/nodeSelector"

/* One DaemonSet held against one owner. */
struct comparison {
    const struct subject *subject;
    const struct ancestor *ancestor;
    const struct owner *owner;
    const struct wanted_placement *wanted;
    const json_object *pod;
    const json_object *old_pod; /* NULL unless this is an UPDATE */
    bool guesses_selector; /* with no profile's word, /spec/nodeSelector is taken to be for it */
    struct findings *out;
};

static void blame_profile(const struct owner *owner, struct finding *finding)
{
    if (owner->profile != NULL) {
        finding_set_remedy(finding, "correct the profile %s", owner->profile->name);
    }
}

static void report_misshapen(const struct comparison *comparison, const char *path,
                             const char *pointer, const char *wanted)
{
    struct finding *finding =
        findings_add(comparison->out, comparison->subject, FINDING_UNKNOWN, path,
                     "placement is not checked, because %s of %s is not %s", pointer,
                     comparison->owner->title, wanted);

    blame_profile(comparison->owner, finding);
}

/* "Instead" fits only a write that is being turned away. */
static void set_remedy(const struct comparison *comparison, bool old_drift, struct finding *finding)
{
    const char *kind = doc_string_at(comparison->owner->reference, "kind");

    if (old_drift || comparison->subject->writer == NULL) {
        finding_set_remedy(finding, "match it, or edit the %s", kind);
    } else {
        finding_set_remedy(finding, "edit the %s instead", kind);
    }
}

static struct extras extras_of(const struct comparison *comparison, enum pod_field field,
                               const char *pointer, bool lacks_wanted)
{
    const json_object *seen = learned_seen(comparison->subject, comparison->ancestor,
                                           &(struct slot){.field = field}, pointer);

    return (struct extras){comparison->subject, field, comparison->owner->object, seen,
                           lacks_wanted};
}

static json_object *selector_patch_new(const json_object *selector, const json_object *whole_wanted,
                                       const char *path, const json_object *wanted)
{
    json_object *patch = doc_array_new();

    if (doc_is_empty(selector)) {
        patch_append(patch, "add", NODE_SELECTOR_PATH, doc_copy(whole_wanted));
    } else {
        patch_append(patch, wanted != NULL ? "add" : "remove", path, doc_copy(wanted));
    }
    return patch;
}

static struct finding *report_key(const struct comparison *comparison, const char *key)
{
    const json_object *wanted_selector = comparison->wanted->node_selector.value;
    bool exact = comparison->wanted->node_selector.from_profile;
    const struct owner *owner = comparison->owner;
    const json_object *selector = doc_at(comparison->pod, "nodeSelector");
    const json_object *found = doc_at(selector, key);
    const json_object *wanted = doc_at(wanted_selector, key);
    bool old_drift = comparison->old_pod != NULL &&
                     doc_equal(found, doc_at(comparison->old_pod, "nodeSelector", key));
    AUTO_FREE char *path = pointer_join(NODE_SELECTOR_PATH, key);
    AUTO_JSON json_object *name = doc_string_new(key);
    struct finding *finding = findings_add(
        comparison->out, comparison->subject, FINDING_VIOLATION, path,
        "nodeSelector %s is %s, but %s wants %s", finding_show(name).text, finding_show(found).text,
        owner->title, wanted != NULL ? finding_show(wanted).text : "none");

    set_remedy(comparison, old_drift, finding);
    finding_set_values(finding, found, wanted);
    /* With no profile the operator may have reasons that we do not know. */
    finding->enforceable = !old_drift && (exact || subject_is_persons_write(comparison->subject));
    if (!exact && !finding->enforceable) {
        finding_set_remedy(finding, "%s (the link to its /spec/nodeSelector is inferred)",
                           finding->remedy);
    }
    finding->basis = exact ? BASIS_PROFILE : BASIS_INFERRED;
    finding->patch = selector_patch_new(selector, wanted_selector, path, wanted);
    return finding;
}

/* False if the owner has no say in the nodeSelector. */
static bool compare_selector(const struct comparison *comparison)
{
    const struct wanted_field *field = &comparison->wanted->node_selector;
    const json_object *wanted = field->value;
    const json_object *found = doc_at(comparison->pod, "nodeSelector");

    if (field->misshapen) {
        report_misshapen(comparison, NODE_SELECTOR_PATH, field->pointer, "a map of strings");
    }
    if (!field->decides || (!field->from_profile && !comparison->guesses_selector)) {
        return false;
    }
    struct extras extras = extras_of(comparison, POD_NODE_SELECTOR, field->pointer, false);
    DOC_EACH_MEMBER (label, wanted) {
        if (!doc_equal(label.value, doc_at(found, label.key)) &&
            (field->from_profile || doc_at(found, label.key) != NULL ||
             !scheduling_affinity_requires(comparison->pod, label.key, doc_string(label.value)))) {
            report_key(comparison, label.key);
            extras.lacks_wanted = true;
        }
    }
    /* Operators add keys of their own. */
    bool is_strict = field->from_profile || subject_is_persons_write(comparison->subject);
    DOC_EACH_MEMBER (label, is_strict ? found : NULL) {
        bool is_old =
            comparison->old_pod != NULL &&
            doc_equal(label.value, doc_at(comparison->old_pod, "nodeSelector", label.key));

        if (label.value == NULL || doc_at(wanted, label.key) != NULL ||
            (!field->from_profile && is_old) ||
            breach_allows_selector_key(comparison->owner->profile, label.key)) {
            continue;
        }
        AUTO_JSON json_object *part = doc_object_new();
        doc_set(part, label.key, doc_share(label.value));
        enum extra_origin origin = extra_origin(&extras, part);
        if (origin == EXTRA_STRAY) {
            report_key(comparison, label.key);
        } else if (origin == EXTRA_DOUBTFUL) {
            extras_doubt(report_key(comparison, label.key));
        }
    }
    return true;
}

/* The wanted tolerations, and those others that the DaemonSet has and may keep. */
static json_object *tolerations_corrected_new(const json_object *found, const json_object *wanted,
                                              const json_object *unwelcome)
{
    json_object *corrected = doc_is_empty(wanted) ? doc_array_new() : doc_copy(wanted);
    AUTO_JSON json_object *others = unordered_difference(found, wanted);
    AUTO_JSON json_object *kept = unordered_difference(others, unwelcome);

    DOC_EACH_ITEM (item, kept) {
        doc_append(corrected, doc_copy(item.value));
    }
    return corrected;
}

static struct finding *report_tolerations(const struct comparison *comparison,
                                          const json_object *wanted, const json_object *unwelcome,
                                          bool old_drift)
{
    const json_object *found = doc_at(comparison->pod, "tolerations");
    struct finding *finding = findings_add(
        comparison->out, comparison->subject, FINDING_VIOLATION, TOLERATIONS_PATH,
        "tolerations are %s, but %s wants %s", finding_show(found).text, comparison->owner->title,
        doc_is_empty(wanted) ? "none" : finding_show(wanted).text);

    set_remedy(comparison, old_drift, finding);
    finding->basis = BASIS_PROFILE;
    finding_set_values(finding, found, wanted);
    finding->enforceable = !old_drift;
    finding->patch = doc_array_new();
    patch_append(finding->patch, "add", TOLERATIONS_PATH,
                 tolerations_corrected_new(found, wanted, unwelcome));
    return finding;
}

/* Those that neither the owner, nor its operator, nor Holdfast would have put there. */
static json_object *tolerations_unwelcome_new(const struct comparison *comparison,
                                              const json_object *found)
{
    const struct wanted_placement *wanted = comparison->wanted;
    AUTO_JSON json_object *unwanted = unordered_difference(found, wanted->tolerations.value);
    AUTO_JSON json_object *others = unordered_difference(unwanted, wanted->operator_tolerations);

    if (!wanted->leaves_tolerations) {
        return STEAL(others);
    }
    AUTO_JSON json_object *added = tolerations_added_new(comparison->subject->object);
    AUTO_JSON json_object *not_added = unordered_difference(others, added);
    return catch_all_removed(not_added);
}

/* False if the owner has no say in the tolerations. */
static bool compare_tolerations(const struct comparison *comparison)
{
    const struct wanted_field *field = &comparison->wanted->tolerations;
    const json_object *wanted = field->value;

    if (field->misshapen) {
        report_misshapen(comparison, TOLERATIONS_PATH, field->pointer, "a list of tolerations");
    }
    if (!field->decides) {
        return false;
    }
    const json_object *found = doc_at(comparison->pod, "tolerations");
    AUTO_JSON json_object *others = tolerations_unwelcome_new(comparison, found);
    AUTO_JSON json_object *missing = unordered_difference(wanted, found);
    AUTO_JSON json_object *parts = pod_field_parts_new(others);
    AUTO_JSON json_object *extra = doc_array_new();
    bool is_certain = !doc_is_empty(missing);
    struct extras extras = extras_of(comparison, POD_TOLERATIONS, field->pointer, is_certain);

    DOC_EACH_ITEM (part, parts) {
        enum extra_origin origin = extra_origin(&extras, part.value);

        is_certain |= origin == EXTRA_STRAY;
        doc_append_all(extra, origin != EXTRA_FOREIGN ? part.value : NULL);
    }
    if (!doc_is_empty(extra) || !doc_is_empty(missing)) {
        /* Judged item by item, so that a write which mends only a part adds nothing. */
        const json_object *old = doc_at(comparison->old_pod, "tolerations");
        AUTO_JSON json_object *missing_before = unordered_difference(wanted, old);

        struct finding *finding =
            report_tolerations(comparison, wanted, extra,
                               comparison->old_pod != NULL && unordered_subset(extra, old) &&
                                   unordered_subset(missing, missing_before));
        if (!is_certain) {
            extras_doubt(finding);
        }
    }
    return true;
}

/* A pointer that leads to nothing may be a typo, and then proves nothing. */
static bool compare_checked(struct comparison comparison, enum pod_field type,
                            bool (*compare_field)(const struct comparison *comparison))
{
    const struct subject *subject = comparison.subject;
    const struct wanted_field *field = type == POD_NODE_SELECTOR ? &comparison.wanted->node_selector
                                                                 : &comparison.wanted->tolerations;
    struct findings *out = comparison.out;
    AUTO_FINDINGS struct findings found = {0};

    comparison.out = &found;
    bool has_say = compare_field(&comparison);
    AUTO_FREE char *fault =
        field->from_profile && (subject->writer == NULL || found.count > 0)
            ? schema_pointer_fault_new(subject, comparison.owner, field->pointer, type)
            : NULL;
    if (fault == NULL) {
        findings_move(out, &found);
        return has_say;
    }
    blame_profile(comparison.owner,
                  findings_add(out, subject, FINDING_UNKNOWN,
                               type == POD_NODE_SELECTOR ? NODE_SELECTOR_PATH : TOLERATIONS_PATH,
                               "placement is not checked, because %s", fault));
    return false;
}

static bool guesses_selector(struct lineage *lineage)
{
    const struct subject *subject = lineage->subject;
    struct ancestor *direct = lineage_at(lineage, 0);
    struct slot slot = slot_before(POD_NODE_SELECTOR, subject->object);

    if (!kind_is(subject->kind, KIND_PER_NODE) || direct == NULL || !slot_next(&slot)) {
        return false;
    }
    if (ancestor_dismisses(lineage, direct, "/spec/nodeSelector") ||
        inference_is_overruled(lineage, direct, &slot, "/spec/nodeSelector", false)) {
        return false;
    }
    return subject_is_persons_write(subject) ||
           (ancestor_speaks(direct) && !links_are_profiled(lineage, POD_NODE_SELECTOR));
}

/* Whether the lineage's first owner was found and has a say. */
static bool compare(const struct subject *subject, struct lineage *lineage, struct findings *out)
{
    AUTO_OWNER struct owner named = owner_identify(subject, lineage->subject->object);

    if (named.state == OWNER_NONE || named.uncovered ||
        !(named.profile != NULL ? profile_places(named.profile, subject->kind)
                                : kind_is(subject->kind, KIND_PER_NODE))) {
        return false;
    }
    const struct ancestor *direct = lineage_at(lineage, 0);
    const struct owner *owner = direct != NULL ? &direct->owner : &named;
    if (owner->why != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, NODE_SELECTOR_PATH,
                     "placement is not checked, because %s", owner->why);
    }
    if (owner->state != OWNER_FOUND) {
        return false;
    }
    AUTO_WANTED struct wanted_placement wanted = wanted_placement(owner);
    const struct wanted_field *selector = &wanted.node_selector;
    struct comparison comparison = {
        .subject = subject,
        .ancestor = direct,
        .owner = owner,
        .wanted = &wanted,
        .pod = object_pod_spec(subject->object),
        .old_pod = object_pod_spec(subject->old),
        .guesses_selector =
            selector->decides && !selector->from_profile && guesses_selector(lineage),
        .out = out,
    };
    bool selects = compare_checked(comparison, POD_NODE_SELECTOR, compare_selector);
    return compare_checked(comparison, POD_TOLERATIONS, compare_tolerations) || selects;
}

/* Whether a profile or the owner's spec.nodeSelector guards it. `lineage` may be the old object's.
 */
static bool compare_all(const struct subject *subject, struct lineage *lineage,
                        struct findings *out)
{
    size_t first = out->count;
    pod_field_set fields = PLACEMENT_POD_FIELDS;
    bool guarded = compare(subject, lineage, out);

    for (size_t i = first; i < out->count; i++) {
        if (text_starts_with(out->items[i].path, NODE_SELECTOR_PATH)) {
            fields &= ~POD_FIELD_BIT(POD_NODE_SELECTOR);
        }
    }
    /* An owner that cannot be read has been reported already. */
    if (out->count == first || (lineage->count > 0 && lineage->ancestors[0].owner.why == NULL)) {
        links_check(lineage, fields, out);
    }
    for (enum pod_field field = 0; pod_field_is_of_placement(field); field++) {
        guarded =
            guarded || (subject_adds_exemption(subject) && links_are_profiled(lineage, field));
    }
    return guarded;
}

static bool placement_changes(const struct subject *subject)
{
    for (enum pod_field field = 0; pod_field_is_of_placement(field); field++) {
        if (!doc_equal(doc_at(object_pod_spec(subject->object), pod_field_names[field]),
                       doc_at(object_pod_spec(subject->old), pod_field_names[field]))) {
            return true;
        }
    }
    return false;
}

/* The object as it is written, with the owners that it had. */
static json_object *with_former_owners_new(const struct subject *subject)
{
    json_object *object = doc_copy(subject->object);

    doc_set(doc_ensure_object(object, "metadata"), "ownerReferences",
            doc_share(doc_at(subject->old, "metadata", "ownerReferences")));
    return object;
}

static void report_exemption(const struct lineage *lineage, struct findings *out)
{
    struct finding *finding =
        findings_add(out, lineage->subject, FINDING_VIOLATION, IGNORE_ANNOTATION_PATH,
                     "adding \"placement\" to " IGNORE_ANNOTATION " would free it from %s",
                     lineage->ancestors[0].owner.title);

    finding_set_remedy(finding, "edit the owner instead")->enforceable = true;
}

static void check_write(const struct subject *subject, struct findings *out)
{
    if (object_pod_spec(subject->object) == NULL) {
        return;
    }
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    bool exempting = subject_adds_exemption(subject) && subject_is_persons_write(subject);
    bool guarded = compare_all(subject, &lineage, out);

    /* Moving or dropping the reference in the same write must not hide a mismatch. */
    if (subject->old != NULL && (exempting || placement_changes(subject)) &&
        !owner_same(&(struct owner){.reference = object_controller(subject->object)},
                    &(struct owner){.reference = object_controller(subject->old)})) {
        AUTO_JSON json_object *object = with_former_owners_new(subject);
        struct subject as_before = *subject;

        as_before.object = object;
        AUTO_LINEAGE struct lineage former = {.subject = &as_before};
        if (compare_all(subject, &former, out) && exempting) {
            report_exemption(&former, out);
            return;
        }
    }
    if (guarded && exempting) {
        report_exemption(&lineage, out);
    }
}

static void check_state(const struct subject *subject, struct findings *out)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    if (object_pod_spec(subject->object) != NULL) {
        compare_all(subject, &lineage, out);
        links_check_lineage(&lineage, out);
    }
}

static bool is_owned_and_by_hand(const struct subject *subject)
{
    return subject_is_persons_write(subject) && subject->writer->field_manager != NULL &&
           object_controller(subject->object) != NULL;
}

static const struct rule_check checks[] = {
    {STAGE_VALIDATE, KIND_WORKLOAD, check_write, EXEMPT_FROM_NEXT_WRITE,
     .reads = FIELDS(OWNER_FIELDS, PLACEMENT_SLOT_FIELDS), .needs_more = is_owned_and_by_hand,
     .reads_more = FIELDS("/metadata/managedFields")},
    {STAGE_AUDIT, KIND_WORKLOAD, check_state,
     .reads = FIELDS(OWNER_FIELDS, SCHEDULING_FIELDS, PLACEMENT_SLOT_FIELDS, STRANDING_FIELDS,
                     EXTRAS_FIELDS)},
    {STAGE_VALIDATE, KIND_WORKLOAD, parking_check,
     .reads = FIELDS(OWNER_FIELDS, PLACEMENT_SLOT_FIELDS, (POD_SPEC_PATH "/nodeName"))},
    {STAGE_AUDIT, KIND_WORKLOAD, parking_check,
     .reads = FIELDS(OWNER_FIELDS, PLACEMENT_SLOT_FIELDS, PARKING_WRITER_FIELDS)},
    {STAGE_VALIDATE, KIND_OWNER, owner_edit_check, .needs_more = owner_edit_needs_all,
     .reads_more = FIELDS(OWNER_EDIT_FIELDS)},
    {0},
};

const struct rule placement_rule = {
    .name = "placement",
    .purpose = "A workload runs on the nodes that its owner names",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .fix_order = 30,
    .linked_fields = PLACEMENT_POD_FIELDS,
    .lacking_nodes = "Nodes that lack a pod",
};
