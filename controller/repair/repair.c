#include "controller/repair/repair.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "controller/events.h"
#include "controller/repair/gate.h"
#include "controller/repair/nudge.h"
#include "controller/repair/write.h"
#include "state/claims.h"

enum {
    CONFLICT_RETRY_MS = 200,
    FIRST_RETRY_MS = 2000,
    RECHECK_MS = 60000, /* for a fix that proved needless, or not allowed, when read live */
};

static bool commit_record(struct inspection *inspection, struct error *err)
{
    struct controller_context *context = inspection->context;

    return record_commit(context->config, &inspection->record, &context->state, inspection->key,
                         err) == KUBE_OK;
}

static void back_off(struct inspection *inspection, rule_set rules, enum kube_status status,
                     const char *hint, const struct error *err)
{
    struct controller_context *context = inspection->context;
    int64_t first_pause_ms = status == KUBE_CONFLICT ? CONFLICT_RETRY_MS : FIRST_RETRY_MS;

    inspection_again_at(inspection, backoff_fail(&inspection->status->repair_backoff,
                                                 clock_now_ms(), first_pause_ms));
    if (status != KUBE_CONFLICT) {
        AUTO_FREE char *aside = hint != NULL ? text_format(" (%s)", hint) : NULL;
        AUTO_FREE char *message = text_format("The repair failed, and will be tried again%s: %s",
                                              text_or(aside, ""), err->message);

        controller_metrics_count_repair(&context->metrics, rules, REPAIR_FAILED);
        events_send(context->client, inspection->judgement.object,
                    &(struct event){"RepairFailed", true, message, .occasion = message});
    }
}

static void announce_nudge(struct inspection *inspection, size_t rule, const json_object *workload)
{
    AUTO_FREE char *title = object_title(doc_string_at(workload, "kind"),
                                         object_namespace(workload), object_name(workload));
    AUTO_FREE char *message = text_format("[%s] Touched %s, so that its operator looks again.",
                                          inspection->context->config->rules[rule]->name, title);
    AUTO_FREE char *occasion = text_format("%" PRId64 " %s", ++inspection->record.events, message);

    controller_metrics_count_repair(&inspection->context->metrics, RULE_BIT(rule), REPAIR_NUDGED);
    events_report_act(inspection,
                      &(struct event){"OperatorNudged", false, message, .occasion = occasion});
}

static void nudge(struct inspection *inspection, size_t rule)
{
    struct drift_timers *timers = &inspection->status->timers[rule];
    struct write_times *nudges = &inspection->record.repair.nudges;
    bool are_listed = cache_coming_kind(inspection->context->cache, KIND_WORKLOAD) == NULL;
    AUTO_JSON json_object *workload = nudge_find_workload(inspection, rule);
    struct error err;
    struct error ignored;

    if (workload == NULL) {
        /* The operator's workload may be in a list that is still to come. */
        timers->cannot_nudge = are_listed;
        inspection_again_at(inspection, inspection->now_ms + (are_listed ? 0 : FIRST_RETRY_MS));
        return;
    }
    write_times_add(nudges, time(NULL));
    enum kube_status status = commit_record(inspection, &err)
                                  ? nudge_send(inspection->context->client, workload, &err)
                                  : KUBE_CONFLICT;
    if (status == KUBE_OK) {
        timers->nudged_ms = clock_now_ms();
        inspection_again_at(inspection,
                            timers->nudged_ms +
                                subject_settings(&inspection->judgement.subject, rule).grace_ms);
        announce_nudge(inspection, rule, workload);
        return;
    }
    if (status != KUBE_FAILED) {
        write_times_take_back(nudges);
        commit_record(inspection, &ignored);
        timers->nudge_refused |= status != KUBE_CONFLICT;
    }
    back_off(inspection, RULE_BIT(rule), status, NULL, &err);
}

static void forget_attempt(struct repair_history *history)
{
    free(history->attempt.version);
    history->attempt = (struct repair_attempt){0};
}

static void take_attempt_back(struct inspection *inspection)
{
    struct error ignored;

    write_times_take_back(&inspection->record.repair.repairs);
    forget_attempt(&inspection->record.repair);
    commit_record(inspection, &ignored);
}

static bool awaits_pods(const struct findings *findings, size_t rule)
{
    bool awaits = false;

    for (size_t i = 0; i < findings->count; i++) {
        awaits |= findings->items[i].rule == rule && findings->items[i].awaits_pods;
    }
    return awaits;
}

static bool give_up_claims(struct inspection *inspection)
{
    struct error err;
    enum kube_status status =
        claims_give_up(inspection->context->client, &inspection->parts, kube_deadline_ms(), &err);

    if (status != KUBE_OK) {
        back_off(inspection, inspection->record.repair.attempt.rules, status,
                 "it is written, but Holdfast is still the manager of those fields, so a "
                 "server-side apply needs --force-conflicts",
                 &err);
    }
    return status == KUBE_OK;
}

/* The attempt stays in the record until its last step is done, whoever does that. */
static void finish_attempt(struct inspection *inspection)
{
    struct controller_context *context = inspection->context;
    struct repair_history *history = &inspection->record.repair;

    if (!give_up_claims(inspection)) {
        return;
    }
    for (size_t rule = 0; rule < context->config->rule_count; rule++) {
        if ((history->attempt.rules & RULE_BIT(rule)) == 0) {
            continue;
        }
        AUTO_FREE char *found = events_describe(&inspection->judgement, rule, false);
        bool awaits = awaits_pods(&inspection->judgement.findings, rule);
        AUTO_FREE char *message =
            awaits
                ? text_format("Started a rollout: %s", found)
                : text_format("Repaired: %s%s", found,
                              inspection->status->digests[rule] == 0 ? " The drift is gone." : "");
        /* By the attempt alone, so that whoever finishes it after a restart says nothing twice. */
        AUTO_FREE char *occasion =
            text_format("%s %" PRId64 " %s %s", inspection->key, (int64_t)history->attempt.at,
                        text_or(history->attempt.version, ""), context->config->rules[rule]->name);

        events_report_act(inspection, &(struct event){awaits ? "RolloutStarted" : "Repaired", false,
                                                      message, occasion, .is_by_name = true});
        /* If it comes back, or never went, the operator gets its grace period again. */
        inspection->status->digests[rule] = 0;
        if (awaits) {
            history->rolling |= RULE_BIT(rule);
        } else {
            inspection->record.reported[rule] = 0;
            inspection->open &= ~RULE_BIT(rule);
        }
    }
    controller_metrics_count_repair(&context->metrics, history->attempt.rules, REPAIR_WRITTEN);
    history->repaired = history->attempt.digest;
    forget_attempt(history);
    inspection->status->repair_backoff = (struct backoff){0};
    inspection_again_at(inspection, clock_now_ms() + FIRST_RETRY_MS);
}

/* An attempt of another controller, of one that died, or whose answer was lost. It may still be
 * under way, so it is left alone for a while, but for the claims, which hold up the operator. */
static void settle_attempt(struct inspection *inspection)
{
    int64_t wait_s =
        inspection->record.repair.attempt.at + WRITE_LANDING_S - inspection->judgement.subject.now;
    enum kube_status status = repair_write_verify(inspection);

    if (status == KUBE_OK && wait_s <= 0) {
        finish_attempt(inspection);
    } else if (status == KUBE_REFUSED && wait_s <= 0) {
        take_attempt_back(inspection);
        inspection_again_at(inspection, inspection->now_ms);
    } else if (status != KUBE_OK || give_up_claims(inspection)) {
        inspection_again_at(inspection,
                            inspection->now_ms + (wait_s > 0 ? wait_s : WRITE_LANDING_S) * 1000);
    }
}

/* KUBE_FAILED leaves the attempt in the record, to be settled later. */
static enum kube_status attempt_write(struct inspection *inspection,
                                      const struct repair_write *write, struct error *err)
{
    struct repair_history *history = &inspection->record.repair;
    bool rolls = kind_rolls(inspection->judgement.subject.kind);
    AUTO(gate_entry_done) struct gate_entry entry = {0};
    enum kube_status status = KUBE_CONFLICT;

    history->attempt =
        (struct repair_attempt){time(NULL), write->rules, inspection->decision.digest,
                                repair_write_version(inspection, write->live)};
    write_times_add(&history->repairs, history->attempt.at);
    if (commit_record(inspection, err) &&
        (!rolls || gate_enter(inspection->context, inspection->key, write->live, &entry, err))) {
        status = repair_write_send(inspection, write, err);
        if (status != KUBE_OK && status != KUBE_FAILED) {
            gate_step_back(inspection->context, &entry);
        }
    }
    if (status == KUBE_OK) {
        finish_attempt(inspection);
    } else if (status != KUBE_FAILED) {
        take_attempt_back(inspection);
    }
    return status;
}

static const char *hint_if_forbidden(const struct config *config, rule_set rules)
{
    const char *hint = NULL;

    for (size_t id = 0; id < config->rule_count && hint == NULL; id++) {
        hint = (rules & RULE_BIT(id)) != 0 ? config->rules[id]->repair.if_forbidden : NULL;
    }
    return hint;
}

static void write_fix(struct inspection *inspection)
{
    AUTO(repair_write_done) struct repair_write write = {0};
    rule_set rules = inspection->decision.write;
    struct error err;
    enum kube_status status = repair_write_prepare(inspection, &write, &err);

    if (status == KUBE_OK && write.patch == NULL) {
        inspection->status->repair_backoff.until_ms = clock_now_ms() + RECHECK_MS;
        inspection_again_at(inspection, inspection->status->repair_backoff.until_ms);
        return;
    }
    status = status == KUBE_OK ? attempt_write(inspection, &write, &err) : status;
    if (status != KUBE_OK) {
        /* A nudge that was refused may be the one to work next time. */
        for (size_t rule = 0; rule < MOST_RULES; rule++) {
            inspection->status->timers[rule].nudge_refused = false;
        }
        back_off(inspection, rules, status,
                 status == KUBE_FORBIDDEN ? hint_if_forbidden(inspection->context->config, rules)
                                          : NULL,
                 &err);
    }
}

static void give_up(struct inspection *inspection)
{
    struct repair_history *history = &inspection->record.repair;
    bool undone = history->repaired == inspection->decision.digest;
    const char *message =
        undone ? "The last of three repairs within an hour was undone, so Holdfast has stopped. "
                 "Its operator wants something else: correct the profile, or exempt the object "
                 "with " IGNORE_ANNOTATION "."
               : "It has had three repairs within an hour, so the next one waits until the first "
                 "is an hour old.";

    if (events_tell(inspection, "RepairGaveUp", true, message)) {
        history->given_up = inspection->decision.give_up;
        history->given_up_as_undone = undone;
    }
}

void repair_carry_out(struct inspection *inspection)
{
    const struct repair_decision *decision = &inspection->decision;
    struct controller_context *context = inspection->context;
    struct object_status *status = inspection->status;
    bool is_unsettled = inspection->record.repair.attempt.at != 0;

    status->counts.queued = false;
    inspection_again_at(inspection, decision->again_ms);
    if (!decision->stays_given_up) {
        inspection->record.repair.given_up = 0;
    }
    if ((is_unsettled || (decision->nudge | decision->write | decision->give_up) != 0) &&
        inspection_awaits(inspection, status->repair_backoff.until_ms)) {
        return;
    }
    if (is_unsettled) {
        settle_attempt(inspection);
        return;
    }
    for (size_t rule = 0; rule < context->config->rule_count; rule++) {
        if ((decision->nudge & RULE_BIT(rule)) != 0) {
            nudge(inspection, rule);
        }
    }
    if (decision->give_up != 0) {
        give_up(inspection);
    } else if (decision->write != 0) {
        status->counts.queued =
            kind_rolls(inspection->judgement.subject.kind) && !gate_admits(inspection);
        if (!status->counts.queued) {
            write_fix(inspection);
        }
    }
}
