/* An operator's Role, ClusterRole or binding that someone empties by hand stays broken. */
#include "model/rbac.h"
#include "model/source.h"
#include "policy/owner.h"
#include "policy/rules/rbac/baseline.h"
#include "policy/rules/rbac/dependents.h"
#include "policy/rules/rbac/drift.h"
#include "policy/rules/rbac/guard.h"
#include "policy/rules/rbac/managed.h"
#include "policy/rules/rbac/needs.h"

#define CONTENT_FIELDS "/rules", "/subjects", "/aggregationRule", "/metadata/labels"
#define LAST_APPLIED_PATH "/metadata/annotations/kubectl.kubernetes.io~1last*"
#define WHO_WROTE(field) "/metadata/managedFields/fieldsV1/" field

static bool shares_operator(const struct subject *role, const json_object *workload)
{
    const struct profile *profile = managed_profile(role->config, role->object);
    AUTO_OWNER struct owner owner =
        owner_identify(&(struct subject){role->config, kind_of(workload), .object = workload});

    /* With several custom resources, only the role's own would write it again. */
    if (!doc_is_empty(object_owners(role->object))) {
        return owner.reference != NULL && managed_has_owner(role->object, owner.reference);
    }
    if (profile != NULL && owner.reference != NULL &&
        profile_has_owner(profile, object_api(owner.reference).group,
                          doc_string_at(owner.reference, "kind"))) {
        return true;
    }
    return (profile != NULL && profile->rbac_labels.keys.count > 0 &&
            profile_selects_rbac(profile, workload)) ||
           (managed_label_is_mark(role->config, role->object, MANAGED_BY_LABEL) &&
            text_equal(object_label(role->object, MANAGED_BY_LABEL),
                       object_label(workload, MANAGED_BY_LABEL)));
}

static const struct rule_check checks[] = {
    {STAGE_VALIDATE, KIND_RBAC, guard_check, EXEMPT_FROM_NEXT_WRITE,
     .reads = FIELDS(CONTENT_FIELDS, OWNER_FIELDS, SOURCE_FIELDS),
     .needs_more = guard_needs_authors,
     .reads_more = FIELDS(LAST_APPLIED_PATH, "/metadata/managedFields")},
    {STAGE_VALIDATE, KIND_RBAC, dependents_check, .reads = FIELDS(RBAC_FIELDS)},
    {STAGE_AUDIT, KIND_WORKLOAD, needs_check,
     .reads = FIELDS(OWNER_FIELDS, (POD_SPEC_PATH "/serviceAccountName"))},
    /* A profile may name any annotation as the one that holds what its operator last applied. */
    {STAGE_AUDIT, KIND_RBAC, drift_check,
     .reads = FIELDS(
         CONTENT_FIELDS, "/roleRef", OWNERS_PATH, "/metadata/annotations",
         "/metadata/annotations/!kubectl.kubernetes.io~1last*", "/metadata/managedFields/manager",
         WHO_WROTE("f:rules"), WHO_WROTE("f:subjects"), WHO_WROTE("f:aggregationRule/!*"),
         WHO_WROTE("f:metadata/f:labels"), WHO_WROTE("f:metadata/f:ownerReferences/!*"))},
    {STAGE_DELETED, KIND_RBAC, .run = baseline_check_deleted},
    {0},
};

const struct rule rbac_rule = {
    .name = "rbac",
    .purpose =
        "An operator's roles and bindings are as it wrote them, and its pods have their rights",
    .default_mode = MODE_ENFORCE,
    .checks = checks,
    .add_terms = needs_add_terms,
    .memory = {FIELDS(BASELINE_KEY), baseline_observe, baseline_object_new},
    .repair =
        {
            .action = "restore the baseline with",
            .nudges = true,
            .shares_operator = shares_operator,
            .if_forbidden = "the chart value repair.restoreNames grants the right to restore",
        },
};
