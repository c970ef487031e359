#include "audit/plan.h"

#include "model/workload.h"

bool plan_break_glass_is_spent(const json_object *object, const json_object *record)
{
    const char *spent = doc_string_at(record, "spentBreakGlass");

    return spent != NULL && text_equal(spent, object_annotation(object, BREAK_GLASS_ANNOTATION));
}

static const char *find_obstacle(const struct subject *subject, const struct finding *finding)
{
    if (finding->result != FINDING_VIOLATION) {
        return "what is unknown is never repaired";
    }
    if (config_bars_repair(subject->config, subject->namespace)) {
        return "its namespace is excluded";
    }
    if (object_annotation(subject->object, BREAK_GLASS_ANNOTATION) != NULL &&
        !subject->break_glass_is_spent) {
        return "someone broke glass for it; remove its annotation " BREAK_GLASS_ANNOTATION
               " to allow repair";
    }
    if ((finding->rule == RULE_ROLLOUT || finding->rule == RULE_UPGRADE) &&
        progress_hold(subject->object) != NULL) {
        return progress_hold(subject->object);
    }
    return finding->guessed ? "no profile confirms the fix" : NULL;
}

struct plan plan_for(const struct subject *subject, const struct finding *finding)
{
    struct plan plan = {.obstacle = find_obstacle(subject, finding)};

    if (plan.obstacle == NULL) {
        plan.nudges = finding->rule == RULE_RBAC || finding->rule == RULE_UPGRADE;
        plan.writes = finding->patch != NULL;
        plan.obstacle = plan.nudges || plan.writes ? NULL : "Holdfast has no safe fix";
    }
    return plan;
}

char *plan_describe(const struct subject *subject, const struct finding *finding)
{
    struct plan plan = plan_for(subject, finding);
    struct text text = {0};

    if (plan.obstacle != NULL) {
        return text_format("only report it: %s", plan.obstacle);
    }
    if (plan.nudges) {
        text_printf(&text, "nudge its operator%s", plan.writes ? ", then " : "");
    }
    if (plan.writes && finding->rule == RULE_RBAC && text_is_empty(finding->path)) {
        text_append(&text, "make it again from the baseline");
    } else if (plan.writes) {
        text_printf(&text, "%s %s",
                    subject->kind->family == FAMILY_RBAC ? "restore the baseline with"
                                                         : "roll its pods with",
                    finding_show(finding->patch).text);
    }
    if (!subject->config->rules[finding->rule].repair) {
        text_printf(&text, " (if rules.%s.repair were on)", config_rule_name(finding->rule));
    }
    return text_steal(&text);
}
