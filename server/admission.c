#include "server/admission.h"

#include "base/clock.h"
#include "policy/evaluate.h"
#include "policy/field_managers.h"
#include "policy/overrides.h"

/* A decision in the making. */
struct tally {
    struct decision decision;
    const struct subject *subject;
    enum stage stage;
    size_t denials;
    size_t warnings;
};

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"skipped", "allowed",     "warned", "unknown",
                                                     "patched", "break_glass", "denied"};

    return names[outcome];
}

const char *enforced_action_name(enum stage stage)
{
    return stage == STAGE_VALIDATE ? "deny" : "patch";
}

void decision_done(struct decision *decision)
{
    verdict_done(&decision->verdict);
    findings_done(&decision->findings);
}

static void add_warning(struct verdict *verdict, const char *message)
{
    if (verdict->warnings == NULL) {
        verdict->warnings = doc_array_new();
    }
    doc_append(verdict->warnings, doc_string_new(message));
}

static void warn(struct tally *tally, const char *prefix, const char *message)
{
    if (tally->warnings++ < MOST_MESSAGES) {
        AUTO_FREE char *line = text_format("%s%s", prefix, message);

        add_warning(&tally->decision.verdict, line);
    }
}

static void annotate(struct verdict *verdict, const char *key, const char *value)
{
    if (verdict->audit_annotations == NULL) {
        verdict->audit_annotations = doc_object_new();
    }
    if (doc_at(verdict->audit_annotations, key) == NULL) {
        doc_set(verdict->audit_annotations, key, doc_printable_new(value));
    }
}

static json_object *patch_of(struct verdict *verdict)
{
    if (verdict->patch == NULL) {
        verdict->patch = doc_array_new();
    }
    return verdict->patch;
}

static enum outcome patch(struct tally *tally, const struct finding *finding)
{
    doc_append_all(patch_of(&tally->decision.verdict), finding->patch);
    if (finding->caveat != NULL) {
        AUTO_FREE char *title = subject_title(tally->subject);
        AUTO_FREE char *prefix = text_format("%s: ", title);

        warn(tally, prefix, finding->caveat);
    }
    return OUTCOME_PATCHED;
}

static enum outcome deny(struct tally *tally, const struct finding *finding)
{
    struct verdict *verdict = &tally->decision.verdict;
    AUTO_FREE char *message = finding_message(finding, tally->subject);

    annotate(verdict, "rule", tally->subject->config->rules[finding->rule]->name);
    if (tally->subject->writer->breaks_glass) {
        const char *reason = tally->subject->writer->unlock_reason;
        AUTO_FREE char *prefix =
            reason != NULL ? text_format("allowed by break-glass (%.200s): ", reason) : NULL;

        warn(tally, text_or(prefix, "allowed by break-glass: "), message);
        if (reason != NULL) {
            annotate(verdict, "break-glass-reason", reason);
        }
        annotate(verdict, "break-glass", message);
        /* Nothing of a deleted object is left to carry the mark that would stop repair. */
        if (tally->subject->object == NULL &&
            subject_settings(tally->subject, finding->rule).repair &&
            object_annotation(tally->subject->old, BREAK_GLASS_ANNOTATION) == NULL) {
            warn(tally, "",
                 "repair may make it again; to prevent that, annotate it "
                 "with " BREAK_GLASS_ANNOTATION " before deleting it");
        }
        return OUTCOME_BREAK_GLASS;
    }
    if (tally->denials++ < MOST_MESSAGES) {
        text_printf(&verdict->denial, "%s. ", message);
    }
    annotate(verdict, "denied", message);
    return OUTCOME_DENIED;
}

/* Notes it for the log and the metrics, and appends what the writer is told. */
static void rehearse(struct decision *decision, enum stage stage, const struct finding *finding,
                     struct text *message)
{
    decision->rehearsed_rules |= RULE_BIT(finding->rule);
    if (decision->rehearsal_count < MOST_MESSAGES) {
        decision->rehearsals[decision->rehearsal_count++] = finding;
    }
    text_printf(message, " (mode enforce would %s this write%s%s)", enforced_action_name(stage),
                finding->effect != NULL ? ", so that it " : "", text_or(finding->effect, ""));
}

static enum outcome act_on(struct tally *tally, const struct finding *finding)
{
    bool validates = tally->stage == STAGE_VALIDATE;
    bool can_act = finding->enforceable &&
                   (validates ? finding->result == FINDING_VIOLATION : finding->patch != NULL);

    if (can_act && (finding->in_any_mode ||
                    subject_settings(tally->subject, finding->rule).mode == MODE_ENFORCE)) {
        return validates ? deny(tally, finding) : patch(tally, finding);
    }
    AUTO_FREE char *found = finding_message(finding, tally->subject);
    AUTO_TEXT struct text message = {0};

    text_append(&message, found);
    if (can_act && !(validates && tally->subject->writer->breaks_glass)) {
        rehearse(&tally->decision, tally->stage, finding, &message);
    }
    warn(tally, "", message.data);
    return finding->result == FINDING_UNKNOWN ? OUTCOME_UNKNOWN : OUTCOME_WARNED;
}

/* Whoever put it there expected this finding not to come. */
static void warn_of_annotated_namespace(struct tally *tally)
{
    const struct subject *subject = tally->subject;
    AUTO_JSON json_object *namespace = NULL;

    lookup_namespace(subject->lookup, subject->namespace, AGE_AT_HAND, &namespace);
    if (object_annotation(namespace, IGNORE_ANNOTATION) != NULL) {
        AUTO_FREE char *prefix = text_format("Namespace %s: ", subject->namespace);

        warn(tally, prefix, MISPLACED_ON_NAMESPACE);
    }
}

/* This way needs no impersonation, so it works with every tool and every source of rights. */
static void append_unlock(const struct subject *subject, struct text *out)
{
    time_t seconds = subject->config->longest_unlock_ms / 1000 / 2;
    AUTO_FREE char *target = text_format("%s/%s", subject->kind->name, object_name(subject->old));

    if (seconds == 0) {
        return;
    }
    if (subject->old == NULL) {
        text_printf(out,
                    "To create it with any tool, give it the annotation '" UNLOCK_ANNOTATION
                    ": %s YOUR REASON' . ",
                    clock_format(subject->now + seconds).text);
        return;
    }
    text_append(out, "To let writes of it pass for a while, with any tool, first run: kubectl "
                     "annotate --overwrite ");
    text_append_shell_word(out, target);
    if (subject->namespace != NULL) {
        text_append(out, " -n ");
        text_append_shell_word(out, subject->namespace);
    }
    text_printf(out, " '" UNLOCK_ANNOTATION "=%s YOUR REASON' . ",
                clock_format(subject->now + seconds).text);
}

static void conclude(struct tally *tally)
{
    struct verdict *verdict = &tally->decision.verdict;
    AUTO_TEXT struct text flags = {0};

    if (tally->warnings > MOST_MESSAGES) {
        AUTO_FREE char *more = text_format("and %zu more", tally->warnings - MOST_MESSAGES);

        add_warning(verdict, more);
    }
    if (tally->denials > MOST_MESSAGES) {
        text_printf(&verdict->denial, "And %zu more. ", tally->denials - MOST_MESSAGES);
    }
    if (tally->denials == 0) {
        return;
    }
    if (writer_append_break_glass(tally->subject->config, tally->subject->writer, &flags)) {
        append_unlock(tally->subject, &verdict->denial);
        text_printf(&verdict->denial, "To break glass, repeat the command with %s", flags.data);
    } else {
        text_truncate(&verdict->denial, verdict->denial.size - 1);
    }
}

/* The controller sees no userInfo, and must not undo what someone broke glass for. */
static void mark_break_glass(const struct subject *subject, struct verdict *verdict)
{
    AUTO_FINDINGS struct findings findings = {0};

    rules_evaluate(subject, STAGE_VALIDATE, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        if (findings.items[i].enforceable) {
            /* The version makes each edit's mark its own. */
            AUTO_FREE char *mark = text_format(
                "%s, after version %s", subject->writer->name,
                text_or(doc_string_at(subject->old, "metadata", "resourceVersion"), "0"));

            object_patch_annotation(subject->object, "/metadata", BREAK_GLASS_ANNOTATION, mark,
                                    patch_of(verdict));
            return;
        }
    }
}

static void raise_to(enum outcome *outcome, enum outcome other)
{
    *outcome = other > *outcome ? other : *outcome;
}

static void act_on_all(struct tally *tally, rule_set ran)
{
    struct decision *decision = &tally->decision;
    bool violates = false;

    for (size_t rule = 0; rule < tally->subject->config->rule_count; rule++) {
        decision->by_rule[rule] = (ran & RULE_BIT(rule)) != 0 ? OUTCOME_ALLOWED : OUTCOME_SKIPPED;
    }
    ARRAY_EACH (finding, decision->findings.items, decision->findings.count) {
        enum outcome outcome = act_on(tally, finding);

        raise_to(&decision->by_rule[finding->rule], outcome);
        raise_to(&decision->outcome, outcome);
        violates |= finding->result == FINDING_VIOLATION;
    }
    if (violates) {
        warn_of_annotated_namespace(tally);
    }
}

/* A fix or a repair would otherwise own the fields that it set, and the next apply would conflict.
 */
static void disown_fix(const struct subject *subject, struct verdict *verdict)
{
    const char *manager = subject->writer->field_manager;

    /* Neither applies a spec. A tool that has the same name needs its claim to remove a field. */
    if (field_managers_hold(subject->object, "/spec", manager, "Apply")) {
        return;
    }
    AUTO_JSON json_object *disowning =
        field_managers_disown_new(subject->kind, subject->object, manager);

    if (!doc_is_empty(disowning)) {
        doc_append_all(patch_of(verdict), disowning);
    }
}

static void warn_of_node(struct tally *tally)
{
    const struct subject *node = tally->subject;

    for (size_t id = 0; id < node->config->rule_count; id++) {
        const struct rule *rule = node->config->rules[id];
        AUTO_JSON json_object *warnings =
            rule->node_warnings_new != NULL && config_may_run(node->config, id)
                ? rule->node_warnings_new(node->lookup, node->old, node->object)
                : NULL;

        DOC_EACH_ITEM (warning, warnings) {
            warn(tally, "", doc_string(warning.value));
            tally->decision.outcome = tally->decision.by_rule[id] = OUTCOME_WARNED;
        }
    }
    conclude(tally);
}

struct decision admission_decide(const struct review *review, struct subject subject,
                                 enum stage stage)
{
    struct tally tally = {.decision.outcome = OUTCOME_ALLOWED, .subject = &subject, .stage = stage};
    struct overridden overridden;

    if (review->is_of_node && review->object != NULL) {
        warn_of_node(&tally);
    }
    if (review->kind == NULL) {
        return tally.decision;
    }
    if (review->unreadable != NULL) {
        warn(&tally, "Holdfast did not check this write: ", review->unreadable);
        tally.decision.outcome = OUTCOME_UNKNOWN;
        return tally.decision;
    }
    struct writer writer = review->writer;
    if (stage == STAGE_VALIDATE && writer_is_platform(&writer, subject.lookup, subject.old)) {
        writer.class = WRITER_AUTOMATION;
    }
    subject.writer = &writer;
    overrides_resolve(&subject, &overridden);
    act_on_all(&tally, rules_evaluate(&subject, stage, &tally.decision.findings));
    if (stage != STAGE_VALIDATE && review->writer.breaks_glass && review->object != NULL) {
        mark_break_glass(&subject, &tally.decision.verdict);
    }
    if (stage != STAGE_VALIDATE && review->is_fix) {
        disown_fix(&subject, &tally.decision.verdict);
    }
    conclude(&tally);
    return tally.decision;
}
