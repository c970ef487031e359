/* A template is a promise, and pods are the fact: a rollout is stuck, or an operator is not
 * working. */
#include <inttypes.h>

#include "base/clock.h"
#include "policy/config/config.h"
#include "policy/links/vocabulary.h"
#include "policy/owner.h"
#include "policy/owners_operator.h"
#include "policy/rules/progress/stall.h"

/* Whether that much time has passed. If not, it asks to be judged again then. */
static bool has_lagged_since(const struct subject *subject, time_t since, struct findings *out)
{
    time_t due = since + subject->config->owner_lag_ms / 1000;

    findings_recheck_at(out, subject->now < due ? due : 0);
    return subject->now >= due;
}

/* It names no resource, so that all which share the operator make one finding. */
static void report_operator(const struct subject *subject, const json_object *deployment,
                            struct findings *out)
{
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, "/spec/replicas",
                     "it %s, so nothing carries out what the resources of %s ask for",
                     owners_operator_ailment(deployment), object_api(subject->object).group);

    finding->child = object_reference_new(deployment);
    finding->is_shared = true;
    finding->wanted = doc_share(doc_at(deployment, "metadata", "generation"));
    finding_set_remedy(finding, doc_int_at(deployment, "spec", "replicas") == 0
                                    ? "scale it up"
                                    : "look at its pods");
}

static void check_lag(const struct subject *subject, struct findings *out)
{
    int64_t observed = object_observed_generation(subject->object);
    int64_t generation = doc_int_at(subject->object, "metadata", "generation");
    time_t changed = object_last_write(subject->object, "f:spec");

    /* Conditions that have not changed often keep an old generation, so only the field counts. */
    if (doc_int_at(subject->object, "status", "observedGeneration") == 0 ||
        observed >= generation || changed == 0 || !has_lagged_since(subject, changed, out)) {
        return;
    }
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, "/status/observedGeneration",
        "it has been at generation %" PRId64 " since %s, but status.observedGeneration is %" PRId64,
        generation, clock_format(changed).text, observed);
    finding_set_remedy(finding, ASK_THE_OPERATOR);
    finding->wanted = doc_share(doc_at(subject->object, "metadata", "generation"));
}

static void check_owner(const struct subject *subject, struct findings *out)
{
    if (vocabulary_pauses(subject->object)) {
        return;
    }
    AUTO_JSON json_object *operators = owners_operators_new(subject, subject->object);
    const json_object *down = owners_operator_down(operators);

    if (down == NULL) {
        check_lag(subject, out);
    } else if (has_lagged_since(subject, owners_operator_down_since(down), out) &&
               !object_ignores(down, subject->config->rules[subject->rule]->name)) {
        report_operator(subject, down, out);
    }
}

static void add_terms(const struct config *config, const struct kind *kind,
                      const json_object *object, json_object *terms)
{
    AUTO_FREE char *term = owners_operator_term_new(object);

    (void)config, (void)kind;
    if (term != NULL) {
        doc_append(terms, doc_string_new(term));
    }
}

static const struct rule_check checks[] = {
    {STAGE_AUDIT, KIND_WORKLOAD, stall_check,
     .reads = FIELDS(OWNER_FIELDS, STALL_FIELDS, OWNERS_OPERATOR_FIELDS)},
    {STAGE_AUDIT, KIND_OWNER, .run = check_owner},
    {0},
};

const struct rule progress_rule = {
    .name = "progress",
    .purpose = "Rollouts advance, and operators are at work",
    .default_mode = MODE_WARN,
    .checks = checks,
    .add_terms = add_terms,
};
