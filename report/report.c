#include "report/report.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/yaml/lines.h"
#include "model/source.h"
#include "policy/evaluate.h"
#include "policy/field_managers.h"
#include "policy/impact.h"

void report_done(struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        free(report->findings[i].entry);
        free(report->findings[i].detail);
    }
    free(report->findings);
    json_object_put(report->errors);
    json_object_put(report->reviews);
    json_object_put(report->passed_over);
    json_object_put(report->scope);
    json_object_put(report->clusters);
    overview_free(report->overview);
    exceptions_done(&report->exceptions);
}

void report_locate(json_object *entry, const char *file, size_t line)
{
    if (file != NULL) {
        doc_set(entry, "file", doc_printable_new(file));
    }
    if (file != NULL && line > 0) {
        doc_set_int(entry, "line", (int64_t)line);
    }
}

static json_object *entry_new(const struct rule *rule, enum finding_result result, const char *kind,
                              const char *namespace, const char *name, const char *path,
                              const char *message)
{
    json_object *entry = doc_object_new();

    doc_set_string(entry, "rule", rule->name);
    doc_set_string(entry, "result", result == FINDING_VIOLATION ? "violation" : "unknown");
    doc_set(entry, "kind", doc_printable_new(kind));
    doc_set(entry, "namespace", doc_printable_new(text_or(namespace, "")));
    doc_set(entry, "name", doc_printable_new(name));
    doc_set(entry, "path", doc_printable_new(path));
    doc_set(entry, "message", doc_printable_new(message));
    return entry;
}

static void note_cluster(const struct report *report, json_object *entry)
{
    if (report->cluster != NULL) {
        doc_set(entry, "cluster", doc_printable_new(report->cluster));
    }
}

static void add_entry(struct report *report, json_object *owned_entry, enum finding_result result,
                      enum severity severity, const char *detail)
{
    AUTO_JSON json_object *entry = owned_entry;
    struct text printable = {0};

    doc_set_string(entry, "severity", severity_name(severity));
    note_cluster(report, entry);
    text_append_printable(&printable, detail);
    report->violations += result == FINDING_VIOLATION;
    report->unknowns += result != FINDING_VIOLATION;
    report->findings =
        memory_grow(report->findings, report->finding_count, sizeof *report->findings);
    report->findings[report->finding_count++] =
        (struct reported_finding){text_copy(doc_print(entry)), text_steal(&printable), severity,
                                  .is_violation = result == FINDING_VIOLATION};
}

void report_add_unread(struct report *report, size_t rule, const char *kind, const char *namespace,
                       const char *message)
{
    add_entry(
        report,
        entry_new(report->config->rules[rule], FINDING_UNKNOWN, kind, namespace, "", "", message),
        FINDING_UNKNOWN, SEVERITY_MEDIUM, message);
}

static json_object *finding_entry_new(const struct subject *subject, const struct finding *finding,
                                      const struct source *source)
{
    AUTO_FREE char *message = finding_message(finding, subject);
    json_object *entry =
        entry_new(subject->config->rules[finding->rule], finding->result, subject->kind->name,
                  subject->namespace, object_name(subject_latest(subject)), finding->path, message);
    size_t line = yaml_line_at(subject->object, finding->path);

    doc_set_string(entry, "basis", finding_basis_name(finding->basis));
    report_locate(entry, source->file, line > 0 ? line : source->line);
    return entry;
}

void report_add_finding(struct report *report, const struct subject *subject,
                        const struct finding *finding, const struct source *source)
{
    AUTO_FREE char *detail = finding_detail(finding);

    add_entry(report, finding_entry_new(subject, finding, source), finding->result,
              finding->severity, detail);
}

static json_object *fix_command_new(const struct subject *subject, const json_object *patch,
                                    const char *kubectl)
{
    AUTO_TEXT struct text command = {0};
    AUTO_FREE char *target =
        text_format("%s/%s", subject->kind->name, object_name(subject->object));

    for (char *at = target; *at != '/'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    text_printf(&command, "%s patch ", kubectl);
    text_append_shell_word(&command, target);
    if (subject->namespace != NULL) {
        text_append(&command, " -n ");
        text_append_shell_word(&command, subject->namespace);
    }
    text_append(&command, " --field-manager=" FIX_MANAGER " --type=json -p ");
    text_append_shell_word(&command, doc_print(patch));
    return doc_printable_new(command.data);
}

static void add_impact(json_object *entry, const json_object *impact, const struct subject *subject,
                       const struct rule *rule)
{
    AUTO_TEXT struct text description = {0};

    if (!doc_is_empty(impact)) {
        impact_describe(impact, rule, &description);
        doc_set_string(entry, "impact", description.data);
        doc_set(entry, kind_is(subject->kind, KIND_PER_NODE) ? "nodes" : "pods", doc_share(impact));
    }
}

static json_object *plan_new(const struct subject *subject, const struct finding *finding,
                             struct repair_plan plan, const struct source *source)
{
    const struct rule *rule = subject->config->rules[finding->rule];
    AUTO_TEXT struct text text = {0};

    if (plan.obstacle != NULL) {
        text_printf(&text, "only report it: %s", plan.obstacle);
        return doc_printable_new(text.data);
    }
    if (plan.nudges) {
        text_printf(&text, "nudge its operator%s", plan.writes ? ", then " : "");
    }
    if (plan.writes && source->deleted) {
        text_append(&text, "make it again from the baseline");
    } else if (plan.writes) {
        text_printf(&text, "%s %s", text_or(rule->repair.action, "roll its pods with"),
                    finding_show(finding->patch).text);
    }
    if (plan.writes && source->waits_for != NULL) {
        text_printf(&text, ", but it waits for %s", source->waits_for);
    }
    if (!subject_settings(subject, finding->rule).repair) {
        text_printf(&text, " (if rules.%s.repair were on)", rule->name);
    }
    return doc_printable_new(text.data);
}

/* One command for all of an object's findings, so that its pods roll once. */
static void add_fix(json_object *entry, const struct subject *subject, const char *kubectl)
{
    AUTO_FREE char *origin = source_describe(subject->object);
    AUTO_JSON json_object *copy = doc_copy(subject->object);
    struct subject fixed = *subject;

    fixed.object = copy;
    AUTO_JSON json_object *patch = rules_fix(&fixed, copy, ALL_RULES, FIX_SUGGESTED);
    if (doc_is_empty(patch)) {
        return;
    }
    /* Whoever installed it would write the fault back. */
    if (origin != NULL) {
        doc_set(entry, "editFirst", doc_printable_new(origin));
    }
    doc_set(entry, "fix", fix_command_new(subject, patch, kubectl));
}

void report_add(struct report *report, const struct subject *subject,
                const struct findings *findings, const struct source *source)
{
    AUTO_REPAIR_DECISION struct repair_decision decision = {0};
    rule_set weighed = 0;
    enum severity costs[MOST_RULES] = {0};
    bool needs_fix = source->kubectl != NULL && !source->deleted;

    report->objects++;
    exceptions_note(&report->exceptions, subject);
    if (report->overview != NULL && !source->deleted) {
        overview_add(report->overview, subject, findings);
    }
    if (source->history != NULL) {
        decision =
            repair_decide(&(struct repair_case){subject, findings, .history = source->history});
    }
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->result == FINDING_ADVICE) {
            continue;
        }
        json_object *entry = finding_entry_new(subject, finding, source);
        AUTO_FREE char *detail = finding_detail(finding);

        /* The findings of one rule share one cost, which stands on the first. */
        if (impact_applies(subject->config, finding) && (weighed & RULE_BIT(finding->rule)) == 0) {
            AUTO_JSON json_object *impact = impact_new(subject, findings, finding->rule);

            add_impact(entry, impact, subject, subject->config->rules[finding->rule]);
            weighed |= RULE_BIT(finding->rule);
            costs[finding->rule] = impact_severity(impact);
        }
        if (finding->patch != NULL && !finding->strands_pods && needs_fix) {
            add_fix(entry, subject, source->kubectl);
            needs_fix = false;
        }
        if (decision.plans != NULL) {
            doc_set(entry, "plan", plan_new(subject, finding, decision.plans[i], source));
        }
        add_entry(report, entry, finding->result,
                  impact_weigh(subject->config, finding, costs[finding->rule]), detail);
    }
}

void report_add_error(struct report *report, const char *file, size_t line, const char *message)
{
    json_object *entry = doc_object_new();

    report_locate(entry, file, line);
    note_cluster(report, entry);
    doc_set(entry, "message", doc_printable_new(message));
    if (report->errors == NULL) {
        report->errors = doc_array_new();
    }
    doc_append(report->errors, entry);
}

void report_pass_over(struct report *report, enum passed_over_reason reason, const char *file,
                      size_t line, const char *detail)
{
    json_object *entry = passed_over_entry_new(reason, detail);

    report_locate(entry, file, line);
    if (report->passed_over == NULL) {
        report->passed_over = doc_array_new();
    }
    doc_append(report->passed_over, entry);
}

char *report_identity_new(const json_object *entry)
{
    struct text identity = {0};

    for (const char *const *key =
             DOC_PATH("cluster", "rule", "result", "kind", "namespace", "name", "path");
         *key != NULL; key++) {
        text_printf(&identity, "%s\n", text_or(doc_string_at(entry, *key), ""));
    }
    return text_steal(&identity);
}
