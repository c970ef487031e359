/* A DaemonSet whose nodeSelector or tolerations differ from its owner's runs on the wrong nodes.
 *
 * Reads: spec.template.spec.{nodeSelector,tolerations}, metadata.ownerReferences, and in the owner
 * the profile's pointers or spec.nodeSelector. */
#include <string.h>

#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/catch_all.h"

#define NODE_SELECTOR_PATH POD_SPEC_PATH "/nodeSelector"

/* One DaemonSet held against one owner. */
struct comparison {
    const struct subject *subject;
    const struct owner *owner;
    const json_object *pod;
    const json_object *old_pod; /* NULL unless this is an UPDATE */
    struct findings *out;
};

static bool holds_only(const json_object *collection, json_type type, json_type member_type)
{
    DOC_EACH_MEMBER (member, collection) {
        if (!json_object_is_type(member.value, member_type)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, collection) {
        if (!json_object_is_type(item.value, member_type)) {
            return false;
        }
    }
    return collection == NULL || json_object_is_type(collection, type);
}

static bool is_person(const struct subject *subject)
{
    return subject->writer != NULL && subject->writer->class == WRITER_PERSON;
}

static void report_misshapen(const struct comparison *comparison, const char *path,
                             const char *pointer, const char *wanted)
{
    rule_report(comparison->subject, comparison->out, FINDING_UNKNOWN, path,
                "placement is not checked, because %s of %s is not %s; correct the profile %s",
                pointer, comparison->owner->title, wanted, comparison->owner->profile->name);
}

/* "Instead" fits only a write that is being turned away. */
static char *way_out_new(const struct comparison *comparison, bool old_drift)
{
    const char *kind = doc_string_at(comparison->owner->reference, "kind");

    return old_drift || comparison->subject->writer == NULL
               ? text_format("match it, or edit the %s", kind)
               : text_format("edit the %s instead", kind);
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

static void report_key(const struct comparison *comparison, const json_object *wanted_selector,
                       const char *key, bool exact)
{
    const struct owner *owner = comparison->owner;
    const json_object *selector = doc_at(comparison->pod, "nodeSelector");
    const json_object *found = doc_at(selector, key);
    const json_object *wanted = doc_at(wanted_selector, key);
    bool old_drift = comparison->old_pod != NULL &&
                     doc_equal(found, doc_at(comparison->old_pod, "nodeSelector", key));
    AUTO_FREE char *path = pointer_join(NODE_SELECTOR_PATH, key);
    AUTO_JSON json_object *name = doc_string_new(key);
    AUTO_FREE char *way_out = way_out_new(comparison, old_drift);
    struct finding *finding =
        rule_report(comparison->subject, comparison->out, FINDING_VIOLATION, path,
                    "nodeSelector %s is %s, but %s wants %s; %s", finding_show(name).text,
                    finding_show(found).text, owner->title,
                    wanted != NULL ? finding_show(wanted).text : "none", way_out);

    finding->found = doc_share(found);
    finding->wanted = doc_share(wanted);
    /* With no profile the operator may have reasons that we do not know. */
    finding->enforceable = !old_drift && (exact || is_person(comparison->subject));
    finding->guessed = !exact;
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
    const struct profile *profile = comparison->owner->profile;
    bool exact = profile != NULL && profile->node_selector != NULL;
    const char *pointer = exact ? profile->node_selector : "/spec/nodeSelector";
    const json_object *wanted = pointer_get(comparison->owner->object, pointer);
    const json_object *found = doc_at(comparison->pod, "nodeSelector");
    bool usable = holds_only(wanted, json_type_object, json_type_string);

    if (exact && !usable) {
        report_misshapen(comparison, NODE_SELECTOR_PATH, pointer, "a map of strings");
    }
    if (!usable || (!exact && doc_is_empty(wanted))) {
        return false;
    }
    DOC_EACH_MEMBER (label, wanted) {
        if (!doc_equal(label.value, doc_at(found, label.key))) {
            report_key(comparison, wanted, label.key, exact);
        }
    }
    DOC_EACH_MEMBER (label, found) {
        if (label.value != NULL && doc_at(wanted, label.key) == NULL &&
            !may_be_extra(profile, label.key)) {
            report_key(comparison, wanted, label.key, exact);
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
    AUTO_FREE char *way_out = way_out_new(comparison, old_drift);
    struct finding *finding =
        rule_report(comparison->subject, comparison->out, FINDING_VIOLATION, TOLERATIONS_PATH,
                    "tolerations are %s, but %s wants %s; %s", finding_show(found).text,
                    comparison->owner->title,
                    doc_is_empty(wanted) ? "none" : finding_show(wanted).text, way_out);

    finding->found = doc_share(found);
    finding->wanted = doc_share(wanted);
    finding->enforceable = !old_drift;
    finding->patch = doc_array_new();
    patch_append(finding->patch, "add", TOLERATIONS_PATH,
                 tolerations_corrected_new(found, wanted, unwelcome));
}

/* Those that neither the owner, nor its operator, nor Holdfast would have put there. */
static json_object *tolerations_unwelcome_new(const struct owner *owner, const json_object *found,
                                              const json_object *wanted)
{
    AUTO_JSON json_object *operators = profile_extra_tolerations_new(owner->profile);
    AUTO_JSON json_object *unwanted = unordered_difference(found, wanted);
    AUTO_JSON json_object *others = unordered_difference(unwanted, operators);

    return catch_all_is_welcome(owner) ? catch_all_removed(others) : STEAL(others);
}

/* False if the owner has no say in the tolerations. */
static bool compare_tolerations(const struct comparison *comparison)
{
    const struct owner *owner = comparison->owner;

    if (owner->profile == NULL || owner->profile->tolerations == NULL) {
        return false;
    }
    AUTO_JSON json_object *wanted = profile_wanted_tolerations_new(owner->profile, owner->object);
    if (!holds_only(wanted, json_type_array, json_type_object)) {
        report_misshapen(comparison, TOLERATIONS_PATH, owner->profile->tolerations,
                         "a list of tolerations");
        return false;
    }
    const json_object *found = doc_at(comparison->pod, "tolerations");
    AUTO_JSON json_object *extra = tolerations_unwelcome_new(owner, found, wanted);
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
    struct comparison comparison = {subject, owner, object_pod_spec(subject->object),
                                    object_pod_spec(subject->old), out};

    if (owner->uncovered) {
        return false;
    }
    owner_read(subject, owner);
    if (owner->why != NULL) {
        rule_report(subject, out, FINDING_UNKNOWN, NODE_SELECTOR_PATH,
                    "placement is not checked, because %s", owner->why);
    }
    if (owner->state != OWNER_FOUND) {
        return false;
    }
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

void placement_check(const struct subject *subject, struct findings *out)
{
    if (object_pod_spec(subject->object) == NULL) {
        return;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    AUTO_OWNER struct owner former = owner_identify(subject, subject->old);
    bool exempting = rule_is_being_ignored(subject, RULE_PLACEMENT) && is_person(subject);
    bool guarded = compare(subject, &owner, out);
    const char *guardian = owner.title;

    /* Moving or dropping the reference in the same write must not hide a mismatch. */
    if (!owner_same(&owner, &former) && (exempting || placement_changes(subject)) &&
        compare(subject, &former, out)) {
        guarded = true;
        guardian = former.title;
    }
    if (guarded && exempting) {
        rule_report(subject, out, FINDING_VIOLATION, IGNORE_ANNOTATION_PATH,
                    "adding \"placement\" to " IGNORE_ANNOTATION " would free it from %s; edit the "
                    "owner instead",
                    guardian)
            ->enforceable = true;
    }
}
