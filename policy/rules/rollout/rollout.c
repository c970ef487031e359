/* Pods keep running something old, because their operator did not roll them when a ConfigMap, a
 * Secret or its own custom resource changed. */
#include <inttypes.h>

#include "model/workload.h"
#include "policy/family/bare_pods.h"
#include "policy/links/extras.h"
#include "policy/links/links.h"
#include "policy/links/owner_edit.h"
#include "policy/rollout_mark.h"
#include "policy/rules/rollout/config_digests.h"
#include "policy/rules/rollout/copied_values.h"
#include "policy/rules/rollout/uses.h"

/* Pods are not watched, and one can be replaced with no trace in its workload's status. */
enum {
    PODS_RECHECK_S = 30
};

static void keep_mark(const struct subject *subject, struct findings *out)
{
    const char *mark = rollout_mark_dropped(subject->kind, subject->object, subject->old);

    if (mark != NULL) {
        struct finding *finding =
            findings_add(out, subject, FINDING_ADVICE, ROLLOUT_MARK_PATH,
                         "dropping " ROLLOUT_MARK " would roll its pods again");

        finding->patch = rollout_mark_patch_new(subject->kind, subject->object, mark);
        finding->enforceable = true;
        finding->in_any_mode = true;
        if (subject->writer->class == WRITER_PERSON) {
            finding->caveat = text_copy("kept " ROLLOUT_MARK
                                        ", so that its pods do not roll again; to roll back, first "
                                        "annotate it with " IGNORE_ANNOTATION "=rollout");
        }
    }
}

static void report_stale_pods(const struct subject *subject, struct findings *out)
{
    const json_object *observed = subject->observed;
    const char *hold = workload_hold(subject->kind, subject->object);
    const char *mark = doc_string_at(observed, "mark");
    int64_t stale = doc_int_at(observed, "stalePods");
    int64_t all = doc_int_at(observed, "pods");
    bool is_inferred = doc_true_at(observed, "inferred");
    bool is_marked = text_equal(
        mark, object_annotation(kind_template(subject->kind, subject->object), ROLLOUT_MARK));
    bool has_rolled = is_marked || doc_true_at(observed, "rolled");
    bool is_rolling =
        has_rolled && hold == NULL && workload_is_rolling(subject->kind, subject->object);
    const char *aside =
        is_rolling || !has_rolled ? hold : text_or(hold, "a rollout since has left those");
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, TEMPLATE_PATH,
                     "%s changed after %" PRId64 " of its %" PRId64 " pods started%s%s%s",
                     doc_string_at(observed, "changed"), stale, all,
                     is_inferred ? " (inferred from the time of its last write)" : "",
                     aside != NULL ? ", and " : "", text_or(aside, ""));

    finding_set_remedy(
        finding, "%s, or if it reloads by itself, annotate it with " ROLLOUT_EXCLUDE_ANNOTATION,
        is_rolling      ? "let its rollout finish"
        : aside != NULL ? "delete those pods"
                        : "run kubectl rollout restart");
    /* The files of a mounted one do change, and many programs read them again. */
    finding->severity = doc_true_at(observed, "copied") ? SEVERITY_HIGH : SEVERITY_MEDIUM;
    finding->is_weighed = true;
    finding->awaits_pods = true;
    /* While someone is replacing them, each pod that goes starts the grace period again. */
    finding->found = stale < all && !is_rolling ? doc_share(doc_at(observed, "stalePods")) : NULL;
    finding->wanted = doc_string_new(mark);
    findings_recheck_at(out, subject->now + PODS_RECHECK_S);
    if (is_inferred || (subject->guessed_owner != NULL &&
                        object_annotation(subject->object, ROLLOUT_OPT_IN_ANNOTATION) == NULL)) {
        finding->basis = BASIS_INFERRED;
    } else if (!is_marked && !is_rolling) {
        finding->patch = rollout_mark_patch_new(subject->kind, subject->object, mark);
    }
}

static void check_config(const struct subject *subject, struct findings *out)
{
    const char *unknown = doc_string_at(subject->observed, "unknown");
    const char *changed = doc_string_at(subject->observed, "changed");
    const char *revision = workload_revision(subject->kind, subject->object);

    if (unknown != NULL || (changed != NULL && revision == NULL)) {
        findings_add(out, subject, FINDING_UNKNOWN, TEMPLATE_PATH,
                     "its ConfigMaps and Secrets are not checked, because %s",
                     text_or(unknown, "its controller has yet to see its latest change"))
            ->awaits_pods = changed != NULL;
        findings_recheck_at(out, changed != NULL ? subject->now + PODS_RECHECK_S : 0);
    } else if (changed != NULL &&
               text_equal(revision, doc_string_at(subject->observed, "revision"))) {
        report_stale_pods(subject, out);
    }
}

static bool is_edit_by_hand(const struct subject *subject)
{
    return subject_is_persons_write(subject) && subject->old != NULL &&
           subject_owner(subject) != NULL;
}

static void check_write(const struct subject *subject, struct findings *out)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    if (is_edit_by_hand(subject)) {
        links_check(&lineage, FIELD_ROLLOUT, out);
    }
}

static void check_state(const struct subject *subject, struct findings *out)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    if (subject->observed != NULL) {
        check_config(subject, out);
    } else {
        copied_values_check(subject, out);
    }
    links_check(&lineage, FIELD_ROLLOUT, out);
}

#define LAST_ROLLOUT_FIELDS                                                       \
    "/metadata/managedFields/time", "/metadata/managedFields/fieldsV1/f:spec/!*", \
        "/status/conditions/type", "/status/conditions/lastUpdateTime"

static const struct rule_check checks[] = {
    {STAGE_MUTATE | STAGE_KEEP, KIND_WORKLOAD, keep_mark, EXEMPT_NOT_BY_MODE,
     .reads = FIELDS(ROLLOUT_MARK_PATH)},
    {STAGE_VALIDATE, KIND_WORKLOAD, check_write, .reads = FIELDS(OWNER_FIELDS),
     .needs_more = is_edit_by_hand, .reads_more = FIELDS(CONTAINER_FIELD("name")),
     .reads_more_slots = FIELD_ROLLOUT},
    {STAGE_AUDIT, KIND_WORKLOAD, check_state, .reads_slots = FIELD_ROLLOUT,
     .reads = FIELDS(OWNER_FIELDS, CONTAINER_FIELD("name"), USES_FIELDS, LAST_ROLLOUT_FIELDS,
                     EXTRAS_FIELDS, ROLLOUT_MARK_PATH, "/metadata/creationTimestamp")},
    {STAGE_AUDIT, KIND_OWNER, .run = bare_pods_check},
    {STAGE_VALIDATE, KIND_OWNER, owner_edit_check, .needs_more = owner_edit_needs_all,
     .reads_more = FIELDS(OWNER_EDIT_FIELDS)},
    {0},
};

const struct rule rollout_rule = {
    .name = "rollout",
    .purpose = "A workload has rolled since its inputs changed",
    .default_mode = MODE_WARN,
    .checks = checks,
    .fix_order = 20,
    .linked_fields = FIELD_ROLLOUT,
    .memory = {FIELDS(DIGESTS_KEY, REVISION_KEY, PENDING_KEY, CHANGED_KEY, CONFIRMED_KEY),
               .observe = config_digests_observe},
    .repair = {.needs_rollout = true},
};
