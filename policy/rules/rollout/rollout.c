/* Pods keep running something old, because their operator did not roll them when a ConfigMap, a
 * Secret or its own custom resource changed. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/json/pointer.h"
#include "model/container.h"
#include "model/quantity.h"
#include "model/workload.h"
#include "policy/owner.h"
#include "policy/rollout_mark.h"
#include "policy/rules/rollout/config_digests.h"
#include "policy/rules/rollout/uses.h"

/* One field of the workload that the profile maps from the owner. */
struct mapping {
    const char *title;
    const char *path;
    const char *pointer;
    const json_object *found;
    const json_object *before;
    bool is_resources;
};

static void keep_mark(const struct subject *subject, struct findings *out)
{
    const char *mark = rollout_mark_dropped(subject->object, subject->old);

    if (mark != NULL) {
        struct finding *finding =
            findings_add(out, subject, FINDING_ADVICE, ROLLOUT_MARK_PATH,
                         "dropping " ROLLOUT_MARK " would roll its pods again");

        finding->patch = rollout_mark_patch_new(subject->object, mark);
        finding->enforceable = true;
        finding->in_any_mode = true;
        if (subject->writer->class == WRITER_PERSON) {
            finding->caveat = text_copy("kept " ROLLOUT_MARK
                                        ", so that its pods do not roll again; to roll back, first "
                                        "annotate it with " IGNORE_ANNOTATION "=rollout");
        }
    }
}

static void check_config(const struct subject *subject, struct findings *out)
{
    const char *unknown = doc_string_at(subject->observed, "unknown");
    const char *changed = doc_string_at(subject->observed, "changed");
    const char *revision = workload_revision(subject->kind, subject->object);
    const char *hold = workload_hold(subject->kind, subject->object);

    if (unknown != NULL || (changed != NULL && revision == NULL)) {
        findings_add(out, subject, FINDING_UNKNOWN, "/spec/template",
                     "its ConfigMaps and Secrets are not checked, because %s",
                     text_or(unknown, "its controller has yet to see its latest change"));
    } else if (changed != NULL &&
               text_equal(revision, doc_string_at(subject->observed, "revision")) &&
               !text_equal(
                   doc_string_at(subject->observed, "mark"),
                   object_annotation(doc_at(subject->object, "spec", "template"), ROLLOUT_MARK))) {
        struct finding *finding = findings_add(out, subject, FINDING_VIOLATION, "/spec/template",
                                               "%s changed after its last rollout%s%s", changed,
                                               hold != NULL ? ", and " : "", text_or(hold, ""));

        finding_set_remedy(finding, "run kubectl rollout restart, or if it reloads by itself, "
                                    "annotate it with " ROLLOUT_EXCLUDE_ANNOTATION);
        finding->severity = subject_has_pods(subject) ? SEVERITY_HIGH : SEVERITY_LOW;
        finding->wanted = doc_share(doc_at(subject->observed, "mark"));
        finding->patch = rollout_mark_patch_new(subject->object, doc_string(finding->wanted));
    }
}

static bool same(const struct mapping *mapping, const json_object *a, const json_object *b)
{
    return mapping->is_resources ? quantity_resources_equal(a, b)
                                 : text_equal(doc_string(a), doc_string(b));
}

/* Reads the owner only once there is something to compare. False if it cannot be read. */
static bool compare(const struct subject *subject, struct owner *owner,
                    const struct mapping *mapping, struct findings *out)
{
    if (mapping->pointer == NULL ||
        (subject->writer != NULL && same(mapping, mapping->found, mapping->before))) {
        return true;
    }
    owner_read(subject, owner);
    if (owner->state != OWNER_FOUND) {
        findings_add(out, subject, FINDING_UNKNOWN, mapping->path, "%s is not checked, because %s",
                     mapping->title, owner->why);
        return false;
    }
    const json_object *wanted = pointer_get(owner->object, mapping->pointer);
    /* An owner that says nothing leaves the choice to its operator. */
    bool has_say = mapping->is_resources ? !doc_is_empty(doc_object(wanted))
                                         : !text_is_empty(doc_string(wanted));
    if (has_say && !same(mapping, mapping->found, wanted)) {
        struct finding *finding = findings_add(out, subject, FINDING_VIOLATION, mapping->path,
                                               "%s is %s, but %s wants %s", mapping->title,
                                               finding_show(mapping->found).text, owner->title,
                                               finding_show(wanted).text);

        finding->basis = BASIS_PROFILE;
        finding->severity = subject_has_pods(subject) ? SEVERITY_HIGH : SEVERITY_LOW;
        finding_set_remedy(finding, "%s %s of the %s",
                           subject->writer != NULL ? "make the change in" : "match it, or edit",
                           mapping->pointer, doc_string_at(owner->reference, "kind"));
        finding_set_values(finding, mapping->found, wanted);
        finding->patch = doc_array_new();
        patch_append(finding->patch, "add", mapping->path, doc_copy(wanted));
        finding->enforceable = true;
    }
    return true;
}

static bool compare_container(const struct subject *subject, struct owner *owner,
                              const struct container *container, const char *field,
                              struct findings *out)
{
    bool is_resources = text_equal(field, "resources");
    const json_object *before = container_find(object_pod_spec(subject->old), container->name);
    AUTO_FREE char *title = text_format("%s of container %s", field, container->name);
    AUTO_FREE char *path = container_path(container, field);
    const char *pointer =
        labels_find(is_resources ? &owner->profile->resource_fields : &owner->profile->image_fields,
                    container->name);

    return doc_object(container->value) == NULL ||
           compare(subject, owner,
                   &(struct mapping){title, path, pointer, doc_at(container->value, field),
                                     doc_at(before, field), is_resources},
                   out);
}

static void check_mapped_fields(const struct subject *subject, struct owner *owner,
                                struct findings *out)
{
    const json_object *pod = object_pod_spec(subject->object);
    struct mapping priority = {
        .title = "priorityClassName",
        .path = POD_SPEC_PATH "/priorityClassName",
        .pointer = owner->profile->priority_class_field,
        .found = doc_at(pod, "priorityClassName"),
        .before = doc_at(object_pod_spec(subject->old), "priorityClassName"),
    };
    bool readable = pod != NULL && compare(subject, owner, &priority, out);

    for (struct container each = {.pod = pod}; readable && container_next(&each);) {
        readable = compare_container(subject, owner, &each, "image", out) &&
                   compare_container(subject, owner, &each, "resources", out);
    }
}

/* All that can be seen with no profile. Most owners are not ours to read, so that is no finding. */
static void check_lag(const struct subject *subject, struct owner *owner, struct findings *out)
{
    owner_read(subject, owner);
    int64_t observed = doc_int_at(owner->object, "status", "observedGeneration");
    int64_t generation = doc_int_at(owner->object, "metadata", "generation");
    time_t changed = object_last_write(owner->object, "f:spec");
    time_t due = changed + subject->config->owner_lag_ms / 1000;

    if (owner->state != OWNER_FOUND || observed == 0 || observed >= generation || changed == 0) {
        return;
    }
    if (subject->now < due) {
        findings_recheck_at(out, due);
        return;
    }
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, "/metadata/ownerReferences",
                     "its owner %s has been at generation %" PRId64
                     " since %s, but status.observedGeneration is %" PRId64,
                     owner->title, generation, clock_format(changed).text, observed);
    finding_set_remedy(finding, "look at the operator's logs");
    finding->wanted = doc_share(doc_at(owner->object, "metadata", "generation"));
}

static bool maps_fields(const struct owner *owner)
{
    return owner_profile(owner) != NULL && profile_maps_fields(owner->profile);
}

static bool edits_mapped_workload(const struct subject *subject)
{
    if (!subject_is_persons_write(subject) || subject->old == NULL) {
        return false;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);
    return maps_fields(&owner);
}

static void check_write(const struct subject *subject, struct findings *out)
{
    if (edits_mapped_workload(subject)) {
        AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);

        check_mapped_fields(subject, &owner, out);
    }
}

static void check_state(const struct subject *subject, struct findings *out)
{
    AUTO_OWNER struct owner owner = owner_identify(subject, subject->object);

    check_config(subject, out);
    if (maps_fields(&owner)) {
        check_mapped_fields(subject, &owner, out);
    } else {
        check_lag(subject, &owner, out);
    }
}

#define MAPPED_FIELDS                                                                \
    CONTAINER_FIELD("name"), CONTAINER_FIELD("image"), CONTAINER_FIELD("resources"), \
        POD_SPEC_PATH "/priorityClassName"
#define LAST_ROLLOUT_FIELDS                                                       \
    "/metadata/managedFields/time", "/metadata/managedFields/fieldsV1/f:spec/!*", \
        "/status/conditions/type", "/status/conditions/lastUpdateTime"

static const struct rule_check checks[] = {
    {STAGE_MUTATE | STAGE_KEEP, KIND_WORKLOAD, keep_mark, EXEMPT_NOT_BY_MODE,
     .reads = FIELDS(ROLLOUT_MARK_PATH)},
    {STAGE_VALIDATE, KIND_WORKLOAD, check_write, .reads = FIELDS(OWNER_FIELDS),
     .needs_more = edits_mapped_workload, .reads_more = FIELDS(MAPPED_FIELDS)},
    {STAGE_AUDIT, KIND_WORKLOAD, check_state,
     .reads =
         FIELDS(OWNER_FIELDS, MAPPED_FIELDS, USES_FIELDS, LAST_ROLLOUT_FIELDS, ROLLOUT_MARK_PATH)},
    {0},
};

const struct rule rollout_rule = {
    .name = "rollout",
    .purpose = "A workload has rolled since its inputs changed",
    .default_mode = MODE_WARN,
    .checks = checks,
    .fix_order = 20,
    .memory = {FIELDS(DIGESTS_KEY, REVISION_KEY, PENDING_KEY), .observe = config_digests_observe},
    .repair = {.needs_rollout = true},
};
