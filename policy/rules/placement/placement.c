/* A DaemonSet whose nodeSelector or tolerations differ from its owner's runs on the wrong nodes. */
#include <string.h>

#include "base/json/pointer.h"
#include "model/scheduling.h"
#include "model/tolerations.h"
#include "model/unordered.h"
#include "policy/rules/placement/owner_edit.h"
#include "policy/wanted_placement.h"

#define NODE_SELECTOR_PATH POD_SPEC_PATH "/nodeSelector"

/* One DaemonSet held against one owner. */
struct comparison {
    const struct subject *subject;
    const struct owner *owner;
    const struct wanted_placement *wanted;
    const json_object *pod;
    const json_object *old_pod; /* NULL unless this is an UPDATE */
    struct findings *out;
};

static void report_misshapen(const struct comparison *comparison, const char *path,
                             const char *pointer, const char *wanted)
{
    struct finding *finding =
        findings_add(comparison->out, comparison->subject, FINDING_UNKNOWN, path,
                     "placement is not checked, because %s of %s is not %s", pointer,
                     comparison->owner->title, wanted);

    finding_set_remedy(finding, "correct the profile %s", comparison->owner->profile->name);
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

static void report_key(const struct comparison *comparison, const char *key)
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
    finding->basis = exact ? BASIS_PROFILE : BASIS_INFERRED;
    finding->patch = selector_patch_new(selector, wanted_selector, path, wanted);
}

static bool may_be_extra(const struct profile *profile, const char *key)
{
    const char *stable = text_starts_with(key, "beta.") ? key + strlen("beta.") : key;

    return text_equal(stable, "kubernetes.io/os") || text_equal(stable, "kubernetes.io/arch") ||
           (profile != NULL && names_match(&profile->extra_node_selector_keys, key));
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
    if (!field->decides) {
        return false;
    }
    DOC_EACH_MEMBER (label, wanted) {
        if (!doc_equal(label.value, doc_at(found, label.key))) {
            report_key(comparison, label.key);
        }
    }
    DOC_EACH_MEMBER (label, found) {
        if (label.value != NULL && doc_at(wanted, label.key) == NULL &&
            !may_be_extra(comparison->owner->profile, label.key)) {
            report_key(comparison, label.key);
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

static void report_tolerations(const struct comparison *comparison, const json_object *wanted,
                               const json_object *unwelcome, bool old_drift)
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
    AUTO_JSON json_object *extra = tolerations_unwelcome_new(comparison, found);
    AUTO_JSON json_object *missing = unordered_difference(wanted, found);

    if (!doc_is_empty(extra) || !doc_is_empty(missing)) {
        /* Judged item by item, so that a write which mends only a part adds nothing. */
        const json_object *old = doc_at(comparison->old_pod, "tolerations");
        AUTO_JSON json_object *missing_before = unordered_difference(wanted, old);

        report_tolerations(comparison, wanted, extra,
                           comparison->old_pod != NULL && unordered_subset(extra, old) &&
                               unordered_subset(missing, missing_before));
    }
    return true;
}

/* Whether the owner was found and has a say. */
static bool compare(const struct subject *subject, struct owner *owner, struct findings *out)
{
    if (owner->uncovered) {
        return false;
    }
    owner_read(subject, owner);
    if (owner->why != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, NODE_SELECTOR_PATH,
                     "placement is not checked, because %s", owner->why);
    }
    if (owner->state != OWNER_FOUND) {
        return false;
    }
    AUTO_WANTED struct wanted_placement wanted = wanted_placement(owner);
    struct comparison comparison = {
        subject, owner, &wanted, object_pod_spec(subject->object), object_pod_spec(subject->old),
        out};
    bool selects = compare_selector(&comparison);
    return compare_tolerations(&comparison) || selects;
}

static bool placement_changes(const struct subject *subject)
{
    const json_object *pod = object_pod_spec(subject->object);
    const json_object *old = object_pod_spec(subject->old);

    return !doc_equal(doc_at(pod, "nodeSelector"), doc_at(old, "nodeSelector")) ||
           !doc_equal(doc_at(pod, "tolerations"), doc_at(old, "tolerations"));
}

static void check(const struct subject *subject, struct findings *out)
{
    if (object_pod_spec(subject->object) == NULL) {
        return;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    AUTO_OWNER struct owner former = owner_identify(subject, subject->old);
    bool exempting = subject_adds_exemption(subject) && subject_is_persons_write(subject);
    bool guarded = compare(subject, &owner, out);
    const char *guardian = owner.title;

    /* Moving or dropping the reference in the same write must not hide a mismatch. */
    if (!owner_same(&owner, &former) && (exempting || placement_changes(subject)) &&
        compare(subject, &former, out)) {
        guarded = true;
        guardian = former.title;
    }
    if (guarded && exempting) {
        struct finding *finding = findings_add(
            out, subject, FINDING_VIOLATION, IGNORE_ANNOTATION_PATH,
            "adding \"placement\" to " IGNORE_ANNOTATION " would free it from %s", guardian);

        finding_set_remedy(finding, "edit the owner instead")->enforceable = true;
    }
}

static bool always(const struct subject *subject)
{
    (void)subject;
    return true;
}

static const struct rule_check checks[] = {
    {STAGE_VALIDATE, KIND_PER_NODE, check, EXEMPT_FROM_NEXT_WRITE,
     .reads = FIELDS(OWNER_FIELDS, NODE_SELECTOR_PATH, TOLERATIONS_PATH)},
    {STAGE_AUDIT, KIND_PER_NODE, check, .reads = FIELDS(OWNER_FIELDS, SCHEDULING_FIELDS)},
    /* A profile may point anywhere in an owner. */
    {STAGE_VALIDATE, KIND_OWNER, owner_edit_check, .needs_more = always,
     .reads_more = FIELDS("", "/metadata/!managedFields",
                          "/metadata/annotations/!kubectl.kubernetes.io~1last*")},
    {0},
};

const struct rule placement_rule = {
    .name = "placement",
    .purpose = "A DaemonSet's nodeSelector and tolerations are its owner's",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .fix_order = 30,
    .lacking_nodes = "Nodes that lack a pod",
};
