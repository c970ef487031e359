#include "controller/weighing.h"

#include "policy/impact.h"

enum {
    FIRST_PAUSE_MS = 2000
};

typedef bool finding_test(const struct config *config, const struct finding *finding);

static bool any_finding(const struct inspection *inspection, rule_set rules, finding_test *test)
{
    const struct findings *findings = &inspection->judgement.findings;

    for (size_t i = 0; i < findings->count; i++) {
        if ((rules & RULE_BIT(findings->items[i].rule)) != 0 &&
            test(inspection->context->config, &findings->items[i])) {
            return true;
        }
    }
    return false;
}

bool weighing_reads_nodes(const struct inspection *inspection)
{
    return any_finding(inspection, ALL_RULES, impact_decides);
}

/* False if the nodes or the pods could not be read. */
static bool find_impact(struct inspection *inspection, size_t rule)
{
    AUTO(reading_done) struct reading reading = {.context = inspection->context};
    struct subject subject = inspection->judgement.subject;

    subject.lookup = reading_subject(&reading).lookup;
    impact_weigh(&subject, &inspection->judgement.findings, RULE_BIT(rule));
    inspection->has_impact |= RULE_BIT(rule);
    return !reading.failed && subject_nodes(&subject) != NULL;
}

static void renew_weight(struct inspection *inspection, size_t rule)
{
    const struct record *record = &inspection->record;
    struct weight *weight = &inspection->status->weights[rule];

    /* An autoscaler or a rollout brings an inspection every few seconds. */
    if (inspection_awaits(inspection, weight->pause.until_ms)) {
        return;
    }
    bool was_read = find_impact(inspection, rule);
    if (!kind_is(inspection->judgement.subject.kind, KIND_PER_NODE)) {
        backoff_fail(&weight->pause, inspection->now_ms, FIRST_PAUSE_MS);
        inspection_again_at(inspection, was_read ? NEVER : weight->pause.until_ms);
    }
    /* A read that failed makes nothing worse, also just after a restart. */
    if (was_read) {
        weight->of_impact = impact_severity(impact_of(&inspection->judgement.findings, rule));
    } else if ((record->reported_low & RULE_BIT(rule)) != 0 &&
               record->reported[rule] == weight->digest) {
        weight->of_impact = SEVERITY_LOW;
    }
}

static void settle_rule(struct inspection *inspection, size_t rule)
{
    struct findings *findings = &inspection->judgement.findings;
    struct weight *weight = &inspection->status->weights[rule];

    if (any_finding(inspection, RULE_BIT(rule), impact_decides)) {
        renew_weight(inspection, rule);
    }
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        if (finding->rule == rule && finding->result == FINDING_VIOLATION) {
            if (impact_decides(inspection->context->config, finding)) {
                finding->severity = weight->of_impact;
                finding->is_weighed = true;
            }
            inspection->serious |= finding->severity > SEVERITY_LOW ? RULE_BIT(rule) : 0;
        }
    }
    if ((inspection->serious & RULE_BIT(rule)) == 0) {
        weight->risen_ms = 0;
    } else if (weight->risen_ms == 0) {
        weight->risen_ms = inspection->now_ms;
    }
}

void weighing_settle(struct inspection *inspection)
{
    struct object_status *status = inspection->status;

    for (size_t rule = 0; rule < inspection->context->config->rule_count; rule++) {
        if (status->weights[rule].digest != status->digests[rule]) {
            status->weights[rule] = (struct weight){.digest = status->digests[rule]};
        }
        if ((inspection->open & RULE_BIT(rule)) != 0) {
            settle_rule(inspection, rule);
        }
    }
}

void weighing_describe(struct inspection *inspection, size_t rule, struct text *out)
{
    if ((inspection->has_impact & RULE_BIT(rule)) == 0 &&
        any_finding(inspection, RULE_BIT(rule), impact_applies)) {
        find_impact(inspection, rule);
    }
    impact_describe(impact_of(&inspection->judgement.findings, rule),
                    inspection->context->config->rules[rule], out);
}
