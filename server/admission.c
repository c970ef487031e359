#include "server/admission.h"

#include "policy/evaluate.h"

/* The API server cuts every warning short once they pass 4,096 characters together. */
enum {
    MOST_MESSAGES = 8
};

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

void decision_done(struct decision *decision)
{
    verdict_done(&decision->verdict);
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
        warn(tally, "allowed by break-glass: ", message);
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

static enum outcome act_on(struct tally *tally, const struct finding *finding)
{
    bool enforce = finding->enforceable &&
                   (finding->in_any_mode ||
                    subject_settings(tally->subject, finding->rule).mode == MODE_ENFORCE);

    if (enforce && tally->stage != STAGE_VALIDATE && finding->patch != NULL) {
        return patch(tally, finding);
    }
    if (enforce && tally->stage == STAGE_VALIDATE && finding->result == FINDING_VIOLATION) {
        return deny(tally, finding);
    }
    AUTO_FREE char *message = finding_message(finding, tally->subject);
    warn(tally, "", message);
    return finding->result == FINDING_UNKNOWN ? OUTCOME_UNKNOWN : OUTCOME_WARNED;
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

struct decision admission_decide(const struct config *config, const struct review *review,
                                 enum stage stage, const struct lookup *lookup)
{
    struct subject subject = review_subject(review, config, lookup);
    struct tally tally = {.decision.outcome = OUTCOME_ALLOWED, .subject = &subject, .stage = stage};
    AUTO_FINDINGS struct findings findings = {0};

    if (review->kind == NULL) {
        return tally.decision;
    }
    if (review->unreadable != NULL) {
        warn(&tally, "Holdfast did not check this write: ", review->unreadable);
        tally.decision.outcome = OUTCOME_UNKNOWN;
        return tally.decision;
    }
    rule_set ran = rules_evaluate(&subject, stage, &findings);
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        tally.decision.by_rule[rule] =
            (ran & RULE_BIT(rule)) != 0 ? OUTCOME_ALLOWED : OUTCOME_SKIPPED;
    }
    for (size_t i = 0; i < findings.count; i++) {
        enum outcome outcome = act_on(&tally, &findings.items[i]);

        raise_to(&tally.decision.by_rule[findings.items[i].rule], outcome);
        raise_to(&tally.decision.outcome, outcome);
    }
    if (stage != STAGE_VALIDATE && review->writer.breaks_glass && review->object != NULL) {
        mark_break_glass(&subject, &tally.decision.verdict);
    }
    conclude(&tally);
    return tally.decision;
}
