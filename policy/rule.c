#include "policy/rule.h"

#include <string.h>

#include "base/json/pointer.h"

enum exemption {
    EXEMPT_AT_ONCE,
    EXEMPT_FROM_NEXT_WRITE, /* an annotation that this very write adds does not count */
    EXEMPT_NOT_BY_MODE,     /* it only keeps pods from restarting */
};

static const struct rule {
    enum rule_id id;
    unsigned families;
    unsigned stages;
    enum exemption exemption;
    void (*check)(const struct subject *subject, struct findings *out);
} rules[] = {
    // clang-format off
    {RULE_TOLERATION, FAMILY_DAEMON_SET, STAGE_MUTATE | STAGE_AUDIT,   EXEMPT_AT_ONCE,         toleration_check},
    {RULE_PLACEMENT,  FAMILY_DAEMON_SET, STAGE_VALIDATE | STAGE_AUDIT, EXEMPT_FROM_NEXT_WRITE, placement_check},
    {RULE_PLACEMENT,  FAMILY_OWNER,      STAGE_VALIDATE,               EXEMPT_AT_ONCE,         placement_source_check},
    {RULE_RBAC,       FAMILY_RBAC,       STAGE_VALIDATE,               EXEMPT_FROM_NEXT_WRITE, rbac_check},
    {RULE_RBAC,       FAMILY_RBAC,       STAGE_AUDIT,                  EXEMPT_AT_ONCE,         rbac_drift_check},
    {RULE_ROLLOUT,    FAMILY_WORKLOAD,   STAGE_VALIDATE | STAGE_AUDIT, EXEMPT_AT_ONCE,         rollout_check},
    {RULE_ROLLOUT,    FAMILY_WORKLOAD,   STAGE_MUTATE | STAGE_KEEP,    EXEMPT_NOT_BY_MODE,     rollout_keep_mark},
    {RULE_UPGRADE,    FAMILY_WORKLOAD,   STAGE_AUDIT,                  EXEMPT_AT_ONCE,         upgrade_check},
    // clang-format on
};

static const json_object *latest(const struct subject *subject)
{
    return subject->object != NULL ? subject->object : subject->old;
}

bool rule_is_being_ignored(const struct subject *subject, enum rule_id rule)
{
    const char *name = config_rule_name(rule);

    return subject->old != NULL && object_ignores(subject->object, name) &&
           !object_ignores(subject->old, name);
}

static bool is_exempt(const struct subject *subject, const struct rule *rule)
{
    const char *name = config_rule_name(rule->id);

    if (rule->exemption == EXEMPT_FROM_NEXT_WRITE && subject->old != NULL) {
        return object_ignores(subject->old, name);
    }
    return object_ignores(latest(subject), name);
}

static bool is_out_of_scope(const struct subject *subject)
{
    const struct config *config = subject->config;

    /* What is on its way out needs no guard, and its finalizers must be free to go. */
    if (object_is_terminating(subject->old != NULL ? subject->old : subject->object)) {
        return true;
    }
    return subject->writer != NULL &&
           (subject->writer->class == WRITER_CONTROLLER ||
            (subject->namespace != NULL &&
             names_match(&config->exclude_namespaces, subject->namespace)));
}

static bool applies(const struct rule *rule, const struct config *config, const struct kind *kind,
                    enum stage stage)
{
    return (rule->stages & stage) != 0 && (rule->families & kind->family) != 0 &&
           (config->rules[rule->id].mode != MODE_IGNORE || rule->exemption == EXEMPT_NOT_BY_MODE);
}

unsigned rules_for(const struct config *config, const struct kind *kind, enum stage stage)
{
    unsigned found = 0;

    for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
        found |= applies(&rules[i], config, kind, stage) ? 1U << rules[i].id : 0;
    }
    return found;
}

/* A misspelt exemption would otherwise fail in silence. */
static void check_exemption_spelling(const struct subject *subject, struct findings *out)
{
    AUTO_FREE char *words = text_copy(object_annotation(subject->object, IGNORE_ANNOTATION));
    const char *names[RULE_COUNT + 1] = {NULL};
    char *rest = words;

    for (enum rule_id id = 0; id < RULE_COUNT && words != NULL; id++) {
        names[id] = config_rule_name(id);
    }
    for (int i = 0; i < 2 * RULE_COUNT && rest != NULL; i++) {
        const char *word = strsep(&rest, IGNORE_SEPARATORS);
        const char *nearest = text_nearest(word, names);

        if (word[0] != '\0' && !text_equal(word, nearest)) {
            rule_report(subject, out, FINDING_ADVICE, IGNORE_ANNOTATION_PATH,
                        IGNORE_ANNOTATION
                        " names \"%.60s\", which is no rule; the nearest is \"%s\"",
                        word, nearest)
                ->rule = subject->kind->family == FAMILY_RBAC ? RULE_RBAC : RULE_PLACEMENT;
            return;
        }
    }
}

unsigned rules_evaluate(const struct subject *subject, enum stage stage, struct findings *out)
{
    unsigned ran = 0;

    if (is_out_of_scope(subject)) {
        return 0;
    }
    for (const struct rule *rule = rules; rule < rules + ARRAY_LEN(rules); rule++) {
        size_t first = out->count;

        if (!applies(rule, subject->config, subject->kind, stage) || is_exempt(subject, rule)) {
            continue;
        }
        rule->check(subject, out);
        ran |= 1U << rule->id;
        for (size_t i = first; i < out->count; i++) {
            out->items[i].rule = rule->id;
        }
    }
    if (stage == STAGE_VALIDATE) {
        check_exemption_spelling(subject, out);
    }
    return ran;
}

json_object *rules_fix(const struct subject *subject, json_object *object, unsigned chosen,
                       bool with_guesses)
{
    json_object *patch = doc_array_new();
    struct error ignored;

    /* One rule at a time, since a patch fits only the object that it was made for; and the
     * catch-all last, since placement replaces the tolerations. */
    for (enum rule_id rule = RULE_COUNT; rule-- > 0;) {
        AUTO_FINDINGS struct findings findings = {0};

        if ((chosen & 1U << rule) != 0) {
            rules_evaluate(subject, STAGE_AUDIT, &findings);
        }
        for (const struct finding *each = findings.items;
             each != NULL && each < findings.items + findings.count; each++) {
            if (each->rule == rule && each->result == FINDING_VIOLATION &&
                (with_guesses || !each->guessed) && patch_apply(object, each->patch, &ignored)) {
                doc_append_all(patch, each->patch);
            }
        }
    }
    return patch;
}

char *rule_subject_title(const struct subject *subject)
{
    return object_title(text_or(subject->kind->name, doc_string_at(latest(subject), "kind")),
                        subject->namespace, object_name(latest(subject)));
}

struct finding *rule_report(const struct subject *subject, struct findings *out,
                            enum finding_result result, const char *path, const char *format, ...)
{
    AUTO_FREE char *title = rule_subject_title(subject);
    struct text message = {0};
    va_list arguments;

    text_append(&message, title);
    text_append(&message, ": ");
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);

    struct finding *finding = findings_add(out);
    finding->result = result;
    finding->path = text_copy(path);
    finding->message = text_steal(&message);
    return finding;
}
