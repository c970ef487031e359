#include "server/telemetry.h"

#include "base/log.h"
#include "base/metrics.h"

enum {
    WEBHOOKS = 2
};

static const char *const webhook_names[WEBHOOKS] = {"mutate", "validate"};
static atomic_uint_fast64_t requests[WEBHOOKS][OUTCOME_COUNT];
static atomic_uint_fast64_t decisions[MOST_RULES][OUTCOME_COUNT];
static atomic_uint_fast64_t rehearsals[MOST_RULES][WEBHOOKS];
static struct histogram durations[WEBHOOKS];

static enum log_level level_for(const struct review *review, enum outcome outcome)
{
    if (outcome == OUTCOME_BREAK_GLASS) {
        return LOG_LEVEL_WARN;
    }
    /* A dry run changes nothing, and its writer has the answer already. */
    if (outcome == OUTCOME_ALLOWED || (review->dry_run && outcome < OUTCOME_BREAK_GLASS)) {
        return LOG_LEVEL_DEBUG;
    }
    return LOG_LEVEL_INFO;
}

static void log_rehearsal(const struct config *config, const struct review *review,
                          enum stage stage, const struct finding *finding)
{
    // clang-format off
    log_at(review->dry_run ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO, "rehearsal",
           "uid", review->uid,
           "rule", config->rules[finding->rule]->name,
           "would", enforced_action_name(stage),
           "user", review->writer.name,
           "operation", review->operation,
           "kind", review->kind_name,
           "namespace", review->namespace,
           "name", object_name(review->object != NULL ? review->object : review->old),
           "dryRun", review->dry_run ? "true" : NULL,
           "path", finding->path,
           "found", finding_show(finding->found).text,
           "wanted", finding_show(finding->wanted).text,
           "effect", finding->effect);
    // clang-format on
}

void telemetry_note_admission(const struct config *config, const struct review *review,
                              enum stage stage, const struct decision *decision,
                              int64_t duration_us)
{
    const struct verdict *verdict = &decision->verdict;
    size_t webhook = stage == STAGE_VALIDATE;
    enum log_level level = level_for(review, decision->outcome);
    const char *deciding_rule = NULL;

    requests[webhook][decision->outcome]++;
    metrics_observe(&durations[webhook], duration_us);
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        if (decision->by_rule[rule] != OUTCOME_SKIPPED) {
            decisions[rule][decision->by_rule[rule]]++;
        }
        /* A write counts once for each rule, however many of its fields are wrong. */
        if ((decision->rehearsed_rules & RULE_BIT(rule)) != 0 && !review->dry_run) {
            rehearsals[rule][webhook]++;
        }
        if (decision->by_rule[rule] == decision->outcome) {
            deciding_rule = config->rules[rule]->name;
        }
    }
    if (log_enabled(level)) {
        // clang-format off
        log_at(level, "admission",
               "uid", review->uid,
               "webhook", webhook_names[webhook],
               "result", outcome_name(decision->outcome),
               "rule", deciding_rule,
               "user", text_or(review->writer.name, NULL),
               "operation", review->operation,
               "kind", review->kind_name,
               "namespace", review->namespace,
               "name", object_name(review->object != NULL ? review->object : review->old),
               "dryRun", review->dry_run ? "true" : NULL,
               "detail", text_or(verdict->denial.data, doc_string(doc_item(verdict->warnings, 0))));
        // clang-format on
    }
    for (size_t i = 0; i < decision->rehearsal_count; i++) {
        log_rehearsal(config, review, stage, decision->rehearsals[i]);
    }
}

void telemetry_write_metrics(const struct config *config, struct text *out)
{
    struct metric by_webhook = metrics_describe(out, "holdfast_admission_requests_total", "counter",
                                                "Reviews answered, by their gravest result.");
    for (size_t i = 0; i < WEBHOOKS; i++) {
        for (enum outcome result = OUTCOME_ALLOWED; result < OUTCOME_COUNT; result++) {
            metrics_sample(by_webhook,
                           LABELS("webhook", webhook_names[i], "result", outcome_name(result)),
                           (double)requests[i][result]);
        }
    }
    struct metric by_rule = metrics_describe(out, "holdfast_admission_decisions_total", "counter",
                                             "What each rule made of the writes it judged.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (enum outcome result = OUTCOME_ALLOWED; result < OUTCOME_COUNT; result++) {
            metrics_sample(
                by_rule, LABELS("rule", config->rules[rule]->name, "result", outcome_name(result)),
                (double)decisions[rule][result]);
        }
    }
    struct metric rehearsed =
        metrics_describe(out, "holdfast_admission_rehearsals_total", "counter",
                         "Writes that mode warn let by, and enforce would not.");
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        for (size_t i = 0; i < WEBHOOKS; i++) {
            const char *would = enforced_action_name(i == 0 ? STAGE_MUTATE : STAGE_VALIDATE);

            metrics_sample(rehearsed, LABELS("rule", config->rules[rule]->name, "would", would),
                           (double)rehearsals[rule][i]);
        }
    }
    struct metric times = metrics_describe(out, "holdfast_admission_duration_seconds", "histogram",
                                           "From a review's headers to its answer.");
    for (size_t i = 0; i < WEBHOOKS; i++) {
        metrics_histogram(times, LABELS("webhook", webhook_names[i]), &durations[i]);
    }
}
