#include "policy/evaluate.h"

#include <string.h>

#include "base/json/pointer.h"
#include "policy/owners_operator.h"
#include "policy/stranding.h"

static bool covers(const struct rule_check *check, const struct kind *kind, unsigned stages)
{
    return (check->stages & stages) != 0 && (check->kinds & kind->traits) != 0;
}

static bool rule_covers(const struct rule *rule, const struct kind *kind, unsigned stages)
{
    const struct rule_check *check = rule->checks;

    while (check->run != NULL && !covers(check, kind, stages)) {
        check++;
    }
    return check->run != NULL;
}

/* The subject as one rule's functions get it. */
static struct subject for_rule(const struct subject *subject, size_t rule)
{
    struct subject own = *subject;

    own.rule = rule;
    own.settings = subject_settings(subject, rule);
    own.observed = doc_at(subject->observations, subject->config->rules[rule]->name);
    return own;
}

static bool is_exempt(const struct subject *subject, enum exemption exemption)
{
    bool by_old = exemption == EXEMPT_FROM_NEXT_WRITE && subject->old != NULL;

    if (exemption == EXEMPT_NEVER) {
        return false;
    }
    return (subject->settings.mode == MODE_IGNORE && exemption != EXEMPT_NOT_BY_MODE) ||
           object_ignores(by_old ? subject->old : subject_latest(subject),
                          subject->config->rules[subject->rule]->name);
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

rule_set rules_for(const struct config *config, const struct kind *kind, unsigned stages)
{
    rule_set found = 0;

    for (size_t id = 0; id < config->rule_count; id++) {
        if (config_may_run(config, id) && rule_covers(config->rules[id], kind, stages)) {
            found |= RULE_BIT(id);
        }
    }
    return found;
}

bool rules_need_more(const struct subject *subject, unsigned stages)
{
    for (const struct rule *const *rule = subject->config->rules; *rule != NULL; rule++) {
        for (const struct rule_check *check = (*rule)->checks; check->run != NULL; check++) {
            if (covers(check, subject->kind, stages) && check->needs_more != NULL &&
                check->needs_more(subject)) {
                return true;
            }
        }
    }
    return false;
}

json_object *rules_observe(const struct subject *subject, json_object *memory)
{
    json_object *observations = doc_object_new();

    for (size_t id = 0; id < subject->config->rule_count; id++) {
        const struct rule *rule = subject->config->rules[id];

        if (rule->memory.observe == NULL || !rule_covers(rule, subject->kind, STAGE_AUDIT)) {
            continue;
        }
        struct subject own = for_rule(subject, id);
        if (!is_exempt(&own, EXEMPT_AT_ONCE)) {
            doc_set(observations, rule->name, rule->memory.observe(&own, memory));
            continue;
        }
        /* What an exempt object holds is nobody's word, and should not come back later. */
        for (const char *const *key = rule->memory.keys; *key != NULL; key++) {
            json_object_object_del(memory, *key);
        }
    }
    return observations;
}

/* The rule that a warning about an exemption is counted under: the first to validate the kind. */
static size_t first_validating_rule(const struct subject *subject)
{
    size_t id = subject->config->rule_count;
    size_t first = 0;

    while (id-- > 0) {
        first = rule_covers(subject->config->rules[id], subject->kind, STAGE_VALIDATE) ? id : first;
    }
    return first;
}

/* A misspelt exemption would otherwise fail in silence. */
static void check_exemption_spelling(const struct subject *subject, struct findings *out)
{
    const struct config *config = subject->config;
    AUTO_FREE char *words = text_copy(object_annotation(subject->object, IGNORE_ANNOTATION));
    const char *names[MOST_RULES + 1] = {NULL};
    char *rest = words;

    for (size_t id = 0; words != NULL && id < config->rule_count; id++) {
        names[id] = config->rules[id]->name;
    }
    for (size_t i = 0; i < 2 * config->rule_count && rest != NULL; i++) {
        const char *word = strsep(&rest, IGNORE_SEPARATORS);
        const char *nearest = text_nearest(word, names);

        if (word[0] != '\0' && !text_equal(word, nearest)) {
            struct finding *finding =
                findings_add(out, subject, FINDING_ADVICE, IGNORE_ANNOTATION_PATH,
                             IGNORE_ANNOTATION " names \"%.60s\", which is no rule", word);

            finding_set_remedy(finding, "the nearest is \"%s\"", nearest)->rule =
                first_validating_rule(subject);
            return;
        }
    }
}

/* So would one in the wrong place. */
static void check_exemption_place(const struct subject *subject, struct findings *out)
{
    if (kind_is(subject->kind, KIND_WORKLOAD) &&
        object_annotation(kind_template(subject->kind, subject->object), IGNORE_ANNOTATION) !=
            NULL &&
        object_annotation(subject->object, IGNORE_ANNOTATION) == NULL) {
        struct finding *finding =
            findings_add(out, subject, FINDING_ADVICE, TEMPLATE_PATH IGNORE_ANNOTATION_PATH, "%s",
                         MISPLACED_ON_TEMPLATE);

        finding->rule = first_validating_rule(subject);
    }
}

static bool evaluate_rule(const struct subject *subject, size_t id, enum stage stage,
                          struct findings *out)
{
    size_t first = out->count;
    bool ran = false;

    if ((subject->config->left_out & RULE_BIT(id)) != 0) {
        return false;
    }
    for (const struct rule_check *check = subject->config->rules[id]->checks; check->run != NULL;
         check++) {
        if (covers(check, subject->kind, stage)) {
            struct subject own = for_rule(subject, id);

            if (!is_exempt(&own, check->exemption)) {
                check->run(&own, out);
                ran |= check->exemption != EXEMPT_NEVER;
            }
        }
    }
    if (stage == STAGE_AUDIT && subject->config->rules[id]->linked_fields != 0 &&
        kind_is(subject->kind, KIND_WORKLOAD)) {
        stranding_weigh(subject, out, first);
    }
    return ran;
}

/* An operator that does not run has no logs, and is the cause of all that it has not carried out.
 */
static void blame_dead_operator(const struct subject *subject, struct findings *out)
{
    const json_object *owner =
        subject->family != NULL ? subject->object : subject_likely_owner(subject);
    AUTO_JSON json_object *operators = NULL;

    for (size_t i = 0; i < out->count && object_is_custom(owner); i++) {
        if (!text_starts_with(out->items[i].remedy, ASK_THE_OPERATOR)) {
            continue;
        }
        operators = operators != NULL ? operators : owners_operators_new(subject, owner);
        const json_object *down = owners_operator_down(operators);
        if (down != NULL) {
            AUTO_FREE char *title =
                object_title("Deployment", object_namespace(down), object_name(down));

            finding_set_remedy(&out->items[i], "its operator, %s, %s", title,
                               owners_operator_ailment(down));
        }
    }
}

rule_set rules_evaluate(const struct subject *subject, enum stage stage, struct findings *out)
{
    rule_set ran = 0;

    if (is_out_of_scope(subject)) {
        return 0;
    }
    for (size_t id = 0; id < subject->config->rule_count; id++) {
        ran |= evaluate_rule(subject, id, stage, out) ? RULE_BIT(id) : 0;
    }
    if (stage == STAGE_AUDIT) {
        blame_dead_operator(subject, out);
        findings_group_by_child(out);
    }
    if (stage == STAGE_VALIDATE) {
        check_exemption_spelling(subject, out);
        check_exemption_place(subject, out);
    }
    return ran;
}

/* The rule of the set whose fixes go first, or rule_count for an empty set. */
static size_t first_to_fix(const struct config *config, rule_set rules)
{
    size_t first = config->rule_count;

    for (size_t id = 0; id < config->rule_count; id++) {
        if ((rules & RULE_BIT(id)) != 0 &&
            (first == config->rule_count ||
             config->rules[id]->fix_order < config->rules[first]->fix_order)) {
            first = id;
        }
    }
    return first;
}

json_object *rules_fix(const struct subject *subject, json_object *object, rule_set chosen,
                       enum fix_reach reach)
{
    const struct config *config = subject->config;
    json_object *patch = doc_array_new();
    rule_set left = is_out_of_scope(subject) ? 0 : chosen;
    struct error ignored;

    /* One rule at a time, since a patch fits only the object that it was made for. */
    for (size_t id = first_to_fix(config, left); id < config->rule_count;
         id = first_to_fix(config, left)) {
        AUTO_FINDINGS struct findings findings = {0};

        left &= ~RULE_BIT(id);
        evaluate_rule(subject, id, STAGE_AUDIT, &findings);
        for (size_t i = 0; i < findings.count; i++) {
            const struct finding *finding = &findings.items[i];
            enum fix_reach needed = finding->is_suggestion           ? FIX_SUGGESTED
                                    : finding->basis > BASIS_PROFILE ? FIX_INFERRED
                                                                     : FIX_CERTAIN;

            if (finding->result == FINDING_VIOLATION && finding->strands_pods == NULL &&
                reach >= needed && patch_apply(object, finding->patch, &ignored)) {
                doc_append_all(patch, finding->patch);
            }
        }
    }
    return patch;
}
