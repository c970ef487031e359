/* A workload whose placement differs from its owner's runs on the wrong nodes. policy/links
 * compares the two. This file sees to it that a write cannot slip out from under its owner. */
#include "model/scheduling.h"
#include "policy/family/bare_pods.h"
#include "policy/links/extras.h"
#include "policy/links/links.h"
#include "policy/links/owner_edit.h"
#include "policy/rules/placement/parking.h"
#include "policy/stranding.h"

/* Why the direct owner cannot be read, if it would be likely to have a say; or NULL. */
static const char *why_unread(struct lineage *lineage, const struct owner *named)
{
    const struct kind *kind = lineage->subject->kind;

    if (named->state == OWNER_NONE || named->uncovered ||
        !(named->profile != NULL ? profile_places(named->profile, kind)
                                 : kind_is(kind, KIND_PER_NODE))) {
        return NULL;
    }
    const struct ancestor *direct = lineage_at(lineage, 0);
    return direct != NULL ? direct->owner.why : named->why;
}

static void compare(struct lineage *lineage, struct findings *out)
{
    const struct subject *subject = lineage->subject;
    AUTO_OWNER struct owner named = owner_identify(subject);
    const char *why = why_unread(lineage, &named);

    if (why != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, POD_SPEC_PATH "/nodeSelector",
                     "placement is not checked, because %s", why);
    } else {
        links_check(lineage, FIELD_PLACEMENT, out);
    }
}

static bool placement_changes(const struct subject *subject)
{
    for (struct slot slot = slots_before(FIELD_PLACEMENT, subject->kind, subject->object);
         slot_next(&slot);) {
        if (slot_differs(&slot, subject->old)) {
            return true;
        }
    }
    return false;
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
    if (subject_pod(subject) == NULL) {
        return;
    }
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    bool exempting = subject_adds_exemption(subject) && subject_is_persons_write(subject);

    compare(&lineage, out);
    /* Moving or dropping the reference in the same write must not hide a mismatch. */
    if (object_controller(subject->old) != NULL && (exempting || placement_changes(subject)) &&
        !owner_same(subject_owner(subject), object_controller(subject->old))) {
        struct subject as_before = *subject;

        as_before.owner = object_controller(subject->old);
        AUTO_LINEAGE struct lineage former = {.subject = &as_before};
        compare(&former, out);
        if (exempting && links_guard_placement(&former)) {
            report_exemption(&former, out);
            return;
        }
    }
    if (exempting && links_guard_placement(&lineage)) {
        report_exemption(&lineage, out);
    }
}

static void check_state(const struct subject *subject, struct findings *out)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    if (subject_pod(subject) != NULL) {
        compare(&lineage, out);
        links_check_lineage(&lineage, out);
    }
}

static bool is_owned_and_by_hand(const struct subject *subject)
{
    return subject_is_persons_write(subject) && subject->writer->field_manager != NULL &&
           subject_owner(subject) != NULL;
}

static const struct rule_check checks[] = {
    {STAGE_VALIDATE, KIND_WORKLOAD, check_write, EXEMPT_FROM_NEXT_WRITE,
     .reads_slots = FIELD_PLACEMENT, .reads = FIELDS(OWNER_FIELDS, CONTAINER_FIELD("name")),
     .needs_more = is_owned_and_by_hand, .reads_more = FIELDS("/metadata/managedFields")},
    {STAGE_AUDIT, KIND_WORKLOAD, check_state, .reads_slots = FIELD_PLACEMENT,
     .reads = FIELDS(OWNER_FIELDS, SCHEDULING_FIELDS, CONTAINER_FIELD("name"), STRANDING_FIELDS,
                     EXTRAS_FIELDS)},
    {STAGE_VALIDATE, KIND_WORKLOAD, parking_check, .reads_slots = FIELD_PLACEMENT,
     .reads = FIELDS(OWNER_FIELDS, CONTAINER_FIELD("name"), (POD_SPEC_PATH "/nodeName"))},
    {STAGE_AUDIT, KIND_WORKLOAD, parking_check, .reads_slots = FIELD_PLACEMENT,
     // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): a path is joined from its parts.
     .reads = FIELDS(OWNER_FIELDS, CONTAINER_FIELD("name"), PARKING_WRITER_FIELDS)},
    {STAGE_AUDIT, KIND_OWNER, .run = bare_pods_check},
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
    .linked_fields = FIELD_PLACEMENT,
    .lacking_nodes = "Nodes that lack a pod",
};
