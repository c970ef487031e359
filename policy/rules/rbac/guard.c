#include "policy/rules/rbac/guard.h"

#include <string.h>

#include "base/json/pointer.h"
#include "model/source.h"
#include "model/unordered.h"
#include "policy/owner.h"
#include "policy/rules/rbac/authorship.h"
#include "policy/rules/rbac/dependents.h"
#include "policy/rules/rbac/leftover.h"
#include "policy/rules/rbac/managed.h"

/* A write to a managed object by someone who does not manage it. */
struct intrusion {
    const struct subject *subject;
    const char *manager;
    struct findings *out;
};

static bool was_applied_by_kubectl(const json_object *object)
{
    DOC_EACH_ITEM (entry, doc_at(object, "metadata", "managedFields")) {
        if (text_equal(doc_string_at(entry.value, "manager"), "kubectl")) {
            return true;
        }
    }
    return object_annotation(object, "kubectl.kubernetes.io/last-applied-configuration") != NULL;
}

/* By Helm, a GitOps tool or kubectl apply, and so beside its operator and not by it. */
static bool was_installed(const json_object *object)
{
    AUTO_FREE char *source = source_describe(object);

    return object_label(object, GUARD_LABEL) == NULL && doc_is_empty(object_owners(object)) &&
           (source != NULL || was_applied_by_kubectl(object));
}

/* Of OLM, OLM v1, and Argo CD's tracking by label. */
static bool has_installers_label(const json_object *object)
{
    return object_label(object, "olm.owner") != NULL ||
           object_label(object, "olm.operatorframework.io/owner-name") != NULL ||
           object_label(object, "app.kubernetes.io/instance") != NULL;
}

static const char *remedy(const struct subject *subject)
{
    if (object_label(subject->old, GUARD_LABEL) != NULL) {
        return "its label " GUARD_LABEL " guards it against edits by hand";
    }
    if (subject->object == NULL && was_installed(subject->old)) {
        return "to uninstall, delete it again once the workloads that use it are gone";
    }
    if (subject->object == NULL) {
        return "let its manager remove it, or break glass if that is already uninstalled";
    }
    return subject->writer->class == WRITER_PERSON
               ? "make the change there, or grant rights in a role and binding of your own"
               : "make the change there, or add this writer to the profile's writers";
}

static void report(const struct intrusion *intrusion, const char *path, const json_object *found,
                   const json_object *wanted, const char *change)
{
    struct finding *finding =
        findings_add(intrusion->out, intrusion->subject, FINDING_VIOLATION, path,
                     "%s, but it is managed by %s", change, intrusion->manager);

    finding_set_remedy(finding, "%s", remedy(intrusion->subject));
    finding_set_values(finding, found, wanted);
    finding->severity = SEVERITY_HIGH;
    finding->enforceable = true;
}

/* The manifest of an aggregated role has no rules, and the controller refills them at once. */
static bool reapplies_aggregated_role(const struct subject *subject, const char *field)
{
    return text_equal(field, "rules") && doc_is_empty(doc_at(subject->object, "rules")) &&
           !doc_is_empty(doc_at(subject->old, "aggregationRule"));
}

static void check_content(const struct intrusion *intrusion)
{
    const struct subject *subject = intrusion->subject;

    for (const char *const *field = managed_fields; *field != NULL; field++) {
        const json_object *found = doc_at(subject->object, *field);
        const json_object *wanted = doc_at(subject->old, *field);

        if (!unordered_equal(found, wanted) && !reapplies_aggregated_role(subject, *field)) {
            AUTO_FREE char *path = pointer_join("", *field);
            AUTO_FREE char *difference = managed_describe_difference(found, wanted);
            AUTO_FREE char *change = text_format("%s would be left %s", *field, difference);

            report(intrusion, path, found, wanted, change);
        }
    }
}

static void check_label(const struct intrusion *intrusion, const char *key)
{
    const struct subject *subject = intrusion->subject;
    const json_object *found = doc_at(subject->object, "metadata", "labels", key);
    const json_object *wanted = doc_at(subject->old, "metadata", "labels", key);

    if (!doc_equal(found, wanted) && (strstr(key, "aggregate-to") != NULL ||
                                      managed_label_is_mark(subject->config, subject->old, key))) {
        AUTO_FREE char *path = pointer_join("/metadata/labels", key);
        AUTO_FREE char *change = text_format("label \"%s\" would be %s instead of %s", key,
                                             finding_show(found).text, finding_show(wanted).text);

        report(intrusion, path, found, wanted, change);
    }
}

static void check_marks(const struct intrusion *intrusion)
{
    const struct subject *subject = intrusion->subject;
    const json_object *old_labels = doc_at(subject->old, "metadata", "labels");
    const json_object *old_references = object_owners(subject->old);

    DOC_EACH_MEMBER (label, old_labels) {
        check_label(intrusion, label.key);
    }
    DOC_EACH_MEMBER (label, doc_at(subject->object, "metadata", "labels")) {
        if (!json_object_object_get_ex(old_labels, label.key, NULL)) {
            check_label(intrusion, label.key);
        }
    }
    DOC_EACH_ITEM (reference, old_references) {
        if (owner_is_custom(subject->config, reference.value) &&
            !managed_has_owner(subject->object, reference.value)) {
            AUTO_FREE char *change =
                text_format("ownerReferences would lose %s", finding_show(reference.value).text);

            report(intrusion, OWNERS_PATH, object_owners(subject->object), old_references, change);
            break;
        }
    }
    if (subject_adds_exemption(subject)) {
        report(intrusion, IGNORE_ANNOTATION_PATH, NULL, NULL,
               "adding \"rbac\" to " IGNORE_ANNOTATION " would unguard it");
    }
}

/* A built-in profile applies whether or not its operator is installed, and its labels may be on
 * objects that a GitOps tool manages. */
static bool needs_living_manager(const struct subject *subject)
{
    const struct profile *profile = managed_profile(subject->config, subject->old);

    return subject->object == NULL ||
           (subject->writer->class == WRITER_AUTOMATION && profile != NULL && profile->built_in);
}

/* The tool that installed it upgrades it, whosever credentials it has. */
static bool is_installers_write(const struct subject *subject, const struct profile *profile)
{
    const struct config *config = subject->config;
    const json_object *old = subject->old;
    AUTO_FREE char *source = source_describe(old);
    bool is_labelled = object_label(old, GUARD_LABEL) != NULL;

    if (subject->writer->class == WRITER_AUTOMATION && (profile == NULL || !profile->built_in)) {
        return false;
    }
    if (subject->writer->class == WRITER_AUTOMATION && !is_labelled &&
        (source != NULL || has_installers_label(old))) {
        return true;
    }
    /* A deletion names no field manager, so that of a tool which prunes looks like a person's. */
    if (subject->object == NULL) {
        return was_installed(old) && (authorship_is_installer(config, old, "helm") ||
                                      authorship_is_installer(config, old, "argocd"));
    }
    return authorship_is_installer(config, old, authorship_of_update(subject));
}

bool guard_needs_authors(const struct subject *subject)
{
    return subject->old != NULL && (subject->object == NULL || subject_is_persons_write(subject) ||
                                    managed_profile(subject->config, subject->old) != NULL);
}

static bool may_write(const struct subject *subject)
{
    const struct profile *profile = managed_profile(subject->config, subject->old);

    if (is_installers_write(subject, profile)) {
        return true;
    }
    if (profile != NULL && profile->writers.count > 0) {
        return names_match(&profile->writers, subject->writer->name);
    }
    return subject->writer->class != WRITER_PERSON;
}

void guard_check(const struct subject *subject, struct findings *out)
{
    if (subject->old == NULL || may_write(subject)) {
        return;
    }
    AUTO_FREE char *manager = managed_by(subject->config, subject->old);
    AUTO_FINDINGS struct findings found = {0};
    struct intrusion intrusion = {subject, manager, &found};
    struct error why;

    if (manager != NULL && subject->object == NULL) {
        report(&intrusion, "", NULL, NULL, "this would delete it");
    } else if (manager != NULL) {
        check_content(&intrusion);
        check_marks(&intrusion);
    }
    enum lookup_status living = found.count > 0 && needs_living_manager(subject)
                                    ? leftover_find_manager(subject, subject->old, &why)
                                    : LOOKUP_FOUND;
    if (living == LOOKUP_FOUND && found.count > 0 && subject->object == NULL &&
        was_installed(subject->old)) {
        AUTO_JSON json_object *dependents = dependents_new(subject);

        error_write(&why, "the workloads that use it are unknown");
        living = dependents == NULL         ? LOOKUP_UNKNOWN
                 : doc_is_empty(dependents) ? LOOKUP_ABSENT
                                            : living;
    }
    if (living == LOOKUP_FOUND) {
        findings_move(out, &found);
    } else if (living == LOOKUP_UNKNOWN) {
        findings_add(out, subject, FINDING_UNKNOWN, "",
                     "it is managed by %s, but its %s is not checked, because %s", manager,
                     subject->object == NULL ? "deletion" : "change", why.message);
    }
}
