/* A DaemonSet that does not tolerate a taint never reaches its nodes, or is evicted from them. */
#include "policy/pods.h"
#include "policy/rules/toleration/admit.h"
#include "policy/rules/toleration/crowding.h"
#include "policy/rules/toleration/evictions.h"
#include "policy/rules/toleration/fight.h"
#include "policy/rules/toleration/harm.h"
#include "policy/rules/toleration/inspect.h"
#include "policy/rules/toleration/new_taints.h"
#include "policy/rules/toleration/rolling.h"
#include "policy/rules/toleration/undo.h"

#define WRITE_FIELDS                                                                          \
    .reads = FIELDS(ADVICE_FIELDS, CROWDING_FIELDS, TEMPLATE_ANNOTATIONS_PATH, TRACE_FIELDS), \
    .reads_of_old = FIELDS("/metadata/annotations/holdfast.dev~1*", AFFINITY_PATH,            \
                           TOLERATIONS_PATH, TEMPLATE_ANNOTATIONS_PATH),                      \
    .reads_more = FIELDS(TEMPLATE_PATH, "/metadata/managedFields",                            \
                         "/metadata/annotations/kubectl.kubernetes.io~1last*")

static const struct rule_check checks[] = {
    {STAGE_MUTATE | STAGE_KEEP, KIND_PER_NODE, undo_check, EXEMPT_NEVER, WRITE_FIELDS,
     .needs_more = undo_is_asked},
    {STAGE_MUTATE, KIND_PER_NODE, admit_check, WRITE_FIELDS, .needs_more = admit_needs_more},
    {STAGE_MUTATE, KIND_PER_NODE, admit_check_exempt, EXEMPT_NEVER, WRITE_FIELDS},
    {STAGE_KEEP, KIND_PER_NODE, admit_check_keep, EXEMPT_NEVER, WRITE_FIELDS,
     .needs_more = ledger_has_entries},
    {STAGE_AUDIT, KIND_PER_NODE, inspect_tolerations,
     .reads = FIELDS(ADVICE_FIELDS, HOLDER_FIELDS)},
    {STAGE_AUDIT, KIND_PER_NODE, harm_check, .reads = FIELDS(PODS_FIELDS, HARM_FIELDS)},
    {STAGE_AUDIT, KIND_PER_NODE, fight_check, .reads = FIELDS(PODS_FIELDS)},
    {0},
};

static json_object *observe(const struct subject *subject, json_object *memory)
{
    json_object *observed = doc_object_new();

    doc_set(observed, FIGHT_KEY, fight_observe(subject, memory));
    doc_set(observed, EVICTIONS_KEY, evictions_observe(subject, memory));
    return observed;
}

static bool is_added(const struct subject *subject, const struct pod_field *field,
                     const json_object *part)
{
    AUTO_JSON json_object *added =
        field == POD_TOLERATIONS ? note_additions_new(subject->kind, subject->object) : NULL;

    return pod_field_contains(field, added, part);
}

static bool is_excused(const struct subject *subject, const struct owner *owner,
                       const json_object *part)
{
    return !advice_is_forbidden(owner) &&
           (catch_all_in(part) || is_added(subject, POD_TOLERATIONS, part));
}

static bool may_grow(const struct subject *subject)
{
    return kind_is(subject->kind, KIND_PER_NODE) &&
           !catch_all_in(doc_at(subject_pod(subject), "tolerations"));
}

static const struct rule_additions additions = {is_added, is_excused,        fence_removed_new,
                                                may_grow, undo_describe_new, undo_fault};

const struct rule toleration_rule = {
    .name = RULE_NAME,
    .purpose = "A DaemonSet tolerates the taints of the nodes where it belongs",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .options = options_keys,
    .fix_order = 40, /* last, since another fix may replace the tolerations */
    .lacking_nodes = "Tainted nodes that it selects and does not tolerate",
    .node_warnings_new = new_taints_warnings_new,
    .memory = {FIELDS(FIGHT_KEY, EVICTIONS_KEY), .observe = observe},
    .repair = {.opt_in_label = "holdfast.dev/toleration"},
    .additions = &additions,
};
