/* A setting of an owner that `placement` and `rollout` do not cover has not reached its child.
 * policy/family compares the two. */
#include "policy/family/comparison.h"
#include "policy/family/memory.h"
#include "policy/family/values.h"
#include "policy/rules/settings/idle_edit.h"
#include "policy/rules/settings/named_links.h"
#include "policy/rules/settings/own_values.h"
#include "policy/rules/settings/unmet.h"

static void check(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);

    if (family->fault != NULL) {
        findings_add(out, subject, FINDING_UNKNOWN, "/spec",
                     "it is not compared with its children, because %s", family->fault);
    }
    if (family->count == 0 || !family_is_comparable(family)) {
        return;
    }
    if (comparison_of(family)->is_beyond_limits) {
        findings_add(
            out, subject, FINDING_UNKNOWN, "/spec",
            "it is not compared with its children, because it has more than %d values, or "
            "one more than %d deep, or the two make more than %d pairs, or %d that are alike",
            MOST_WISHES, DEEPEST_OWNER_FIELD, MOST_COMPARISONS, MOST_MATCHES);
        return;
    }
    named_links_check(subject, out);
    unmet_check(subject, out);
    own_values_check(subject, out);
    values_report(subject, memory_of(subject), out);
    idle_edit_check(subject, doc_at(memory_of(subject), "edit"), out);
}

static const struct rule_check checks[] = {
    {STAGE_AUDIT, KIND_OWNER, .run = check},
    {0},
};

const struct rule settings_rule = {
    .name = "settings",
    .purpose = "An owner's settings have reached its children",
    .default_mode = MODE_WARN,
    .checks = checks,
};
