#include "policy/repair.h"

#include <stdlib.h>
#include <string.h>

#include "model/workload.h"

enum {
    HOUR_S = 3600
};

void write_times_add(struct write_times *times, time_t at)
{
    if (times->count == MOST_WRITES_PER_HOUR) {
        memmove(times->at, times->at + 1, --times->count * sizeof *times->at);
    }
    times->at[times->count++] = at;
}

void write_times_take_back(struct write_times *times)
{
    times->count -= times->count > 0;
}

/* Seconds until the hourly limit allows one more; 0 if it does now. */
static int64_t limit_wait_s(const struct write_times *times, time_t now)
{
    int64_t wait_s = times->count < MOST_WRITES_PER_HOUR ? 0 : times->at[0] + HOUR_S - now;

    return wait_s > 0 ? wait_s : 0;
}

void repair_decision_done(struct repair_decision *decision)
{
    free(decision->plans);
}

/* Of the violations of a set of rules. */
static uint64_t repair_digest(const struct findings *findings, rule_set rules)
{
    uint64_t digest = 0;

    for (size_t id = 0; id < MOST_RULES; id++) {
        digest ^= (rules & RULE_BIT(id)) != 0 ? findings_digest(findings, id) : 0;
    }
    return digest;
}

/* Drift that came back unchanged is a fight, and stays given up while it lasts, or the fight would
 * resume every hour. New drift only waits for the hour to pass. */
static bool stays_given_up(const struct repair_case *repair)
{
    const struct repair_history *history = repair->history;
    bool lasts = false;

    for (size_t i = 0; i < repair->findings->count; i++) {
        const struct finding *finding = &repair->findings->items[i];

        lasts |=
            (history->given_up & RULE_BIT(finding->rule)) != 0 && finding->result != FINDING_ADVICE;
    }
    return lasts && (history->given_up_as_undone ||
                     limit_wait_s(&history->repairs, repair->subject->now) > 0);
}

static const char *find_obstacle(const struct repair_case *repair, const struct finding *finding)
{
    const struct subject *subject = repair->subject;
    const char *broken_glass = object_annotation(subject->object, BREAK_GLASS_ANNOTATION);
    const char *spent = repair->history->spent_break_glass;

    if (finding->result != FINDING_VIOLATION) {
        return "what is unknown is never repaired";
    }
    if (config_bars_repair(subject->config, subject->namespace)) {
        return "its namespace is excluded";
    }
    if (broken_glass != NULL && (spent == NULL || !text_equal(broken_glass, spent))) {
        return "someone broke glass for it; remove its annotation " BREAK_GLASS_ANNOTATION
               " to allow repair";
    }
    if (finding->strands_pods != NULL) {
        return finding->strands_pods;
    }
    if (subject->config->rules[finding->rule]->repair.needs_rollout &&
        workload_hold(subject->kind, subject->object) != NULL) {
        return workload_hold(subject->kind, subject->object);
    }
    return finding->basis > BASIS_PROFILE ? "no profile confirms the fix" : NULL;
}

/* Before the hourly limits. */
static struct repair_plan plan_for(const struct repair_case *repair, const struct finding *finding)
{
    struct repair_plan plan = {.obstacle = find_obstacle(repair, finding)};

    if (plan.obstacle == NULL) {
        plan.nudges = repair->subject->config->rules[finding->rule]->repair.nudges;
        plan.writes = finding->patch != NULL;
        plan.obstacle = plan.nudges || plan.writes ? NULL : "Holdfast has no safe fix";
    }
    return plan;
}

static void apply_limits(const struct repair_case *repair, bool given_up, struct repair_plan *plan)
{
    const struct repair_history *history = repair->history;
    bool would_write = plan->writes;

    plan->nudges &= !given_up && limit_wait_s(&history->nudges, repair->subject->now) == 0;
    plan->writes &= !given_up && limit_wait_s(&history->repairs, repair->subject->now) == 0;
    if (plan->obstacle == NULL && !plan->nudges && !plan->writes) {
        plan->obstacle = given_up && history->given_up_as_undone
                             ? "its last repair was undone, so Holdfast has given up"
                         : would_write || given_up
                             ? "it has had three repairs within an hour"
                             : "its operator has had three nudges within an hour";
    }
}

/* False, and the decision is made again then, if that time is still to come. */
static bool has_come(const struct repair_case *repair, int64_t when_ms,
                     struct repair_decision *decision)
{
    if (repair->now_ms < when_ms && when_ms < decision->again_ms) {
        decision->again_ms = when_ms;
    }
    return repair->now_ms >= when_ms;
}

/* The operator goes first: for one grace period by itself, and for another after a nudge. */
static void take_turns(const struct repair_case *repair, size_t rule, bool nudges, bool writes,
                       struct repair_decision *decision)
{
    struct rule_settings settings = subject_settings(repair->subject, rule);
    const struct drift_timers *timers = &repair->timers[rule];

    if (!settings.repair || !has_come(repair, timers->found_ms + settings.grace_ms, decision)) {
        return;
    }
    bool skips_nudge = timers->cannot_nudge || (timers->nudge_refused && writes);
    if (nudges && timers->nudged_ms == 0 && !skips_nudge) {
        decision->nudge |= RULE_BIT(rule);
    } else if (writes && (timers->nudged_ms == 0 ||
                          has_come(repair, timers->nudged_ms + settings.grace_ms, decision))) {
        decision->write |= RULE_BIT(rule);
    }
}

struct repair_decision repair_decide(const struct repair_case *repair)
{
    const struct findings *findings = repair->findings;
    int64_t wait_s = limit_wait_s(&repair->history->repairs, repair->subject->now);
    struct repair_decision decision = {
        .plans = memory_resize(NULL, findings->count, sizeof *decision.plans),
        .stays_given_up = stays_given_up(repair),
        .again_ms = NEVER,
    };
    rule_set nudging = 0;
    rule_set writing = 0;

    for (size_t i = 0; i < findings->count; i++) {
        struct repair_plan *plan = &decision.plans[i];

        *plan = plan_for(repair, &findings->items[i]);
        writing |= plan->writes && !decision.stays_given_up ? RULE_BIT(findings->items[i].rule) : 0;
        apply_limits(repair, decision.stays_given_up, plan);
        nudging |= plan->nudges ? RULE_BIT(findings->items[i].rule) : 0;
    }
    for (size_t id = 0; id < MOST_RULES && repair->timers != NULL; id++) {
        if (((nudging | writing) & RULE_BIT(id)) != 0) {
            take_turns(repair, id, (nudging & RULE_BIT(id)) != 0, (writing & RULE_BIT(id)) != 0,
                       &decision);
        }
    }
    decision.digest = repair_digest(findings, decision.write);
    if (wait_s > 0 && (decision.write != 0 || decision.stays_given_up)) {
        decision.give_up = decision.write;
        decision.write = 0;
        has_come(repair, repair->now_ms + wait_s * 1000, &decision);
    }
    return decision;
}
