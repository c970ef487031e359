#include "policy/rule.h"

static const struct rule {
    enum rule_id id;
    unsigned families;
    unsigned stages;
    bool guards_exemption; /* an annotation that this very write adds does not count */
    void (*check)(const struct subject *subject, struct findings *out);
} rules[] = {
    {RULE_TOLERATION, FAMILY_DAEMON_SET, STAGE_MUTATE | STAGE_AUDIT, false, toleration_check},
    {RULE_PLACEMENT, FAMILY_DAEMON_SET, STAGE_VALIDATE | STAGE_AUDIT, true, placement_check},
    {RULE_RBAC, FAMILY_RBAC, STAGE_VALIDATE, true, rbac_check},
    {RULE_RBAC, FAMILY_RBAC, STAGE_AUDIT, true, rbac_drift_check},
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

    if (rule->guards_exemption && subject->old != NULL) {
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
           config->rules[rule->id].mode != MODE_IGNORE;
}

unsigned rules_for(const struct config *config, const struct kind *kind, enum stage stage)
{
    unsigned found = 0;

    for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
        found |= applies(&rules[i], config, kind, stage) ? 1U << rules[i].id : 0;
    }
    return found;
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
    return ran;
}

char *rule_subject_title(const struct subject *subject)
{
    return object_title(subject->kind->name, subject->namespace, object_name(latest(subject)));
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

    out->items = memory_grow(out->items, out->count, sizeof *out->items);
    out->items[out->count] = (struct finding){
        .result = result,
        .path = text_copy(path),
        .message = text_steal(&message),
    };
    return &out->items[out->count++];
}
