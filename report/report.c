#include "report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/yaml/lines.h"
#include "model/source.h"
#include "policy/evaluate.h"
#include "policy/family/family.h"
#include "policy/field_managers.h"
#include "policy/impact.h"

void report_done(struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        entry_done(&report->findings[i]);
    }
    free(report->findings);
    table_done(&report->shared);
    json_object_put(report->errors);
    json_object_put(report->reviews);
    json_object_put(report->passed_over);
    json_object_put(report->scope);
    json_object_put(report->clusters);
    json_object_put(report->overviews);
    grid_done(&report->grid);
    coverage_done(&report->coverage);
    lessons_done(&report->lessons);
    exceptions_done(&report->exceptions);
}

static struct entry *add_entry(struct report *report, size_t rule, enum finding_result result,
                               const char *kind, const char *namespace)
{
    report->violations += result == FINDING_VIOLATION;
    report->unknowns += result != FINDING_VIOLATION;
    report->findings =
        memory_grow(report->findings, report->finding_count, sizeof *report->findings);
    report->findings[report->finding_count] = (struct entry){
        report->config->rules[rule], result, .cluster = text_printable_new(report->cluster),
        .kind = text_printable_new(text_or(kind, "")),
        .namespace = text_printable_new(text_or(namespace, ""))};
    return &report->findings[report->finding_count++];
}

struct entry *report_add_finding(struct report *report, const struct subject *subject,
                                 const struct finding *finding, const struct source *source)
{
    AUTO_JSON json_object *about =
        finding->child != NULL ? doc_share(finding->child) : subject_reference_new(subject);
    struct entry *entry =
        add_entry(report, finding->rule, finding->result, doc_string_at(about, "kind"),
                  doc_string_at(about, "namespace"));
    AUTO_FREE char *message = finding_message(finding, subject);
    AUTO_FREE char *title = finding_title(finding, subject);
    AUTO_FREE char *printable_title = text_printable_new(title);

    entry->basis = finding->basis;
    entry->severity = finding->severity;
    entry->name = text_printable_new(text_or(doc_string_at(about, "name"), ""));
    entry->path = text_printable_new(finding->path);
    entry->message = text_printable_new(message);
    entry->detail = entry->message + strlen(printable_title) + strlen(": ");
    if (source->file != NULL) {
        size_t line = yaml_line_at(subject->object, text_or(finding->from, finding->path));

        entry->file = text_printable_new(source->file);
        entry->line = line > 0 ? line : source->line;
    }
    if (!doc_is_empty(finding->impact)) {
        AUTO_TEXT struct text sentences = {0};

        impact_describe(finding->impact, entry->rule, &sentences);
        entry->impact = text_printable_new(text_string(&sentences));
        entry->affected = text_copy(doc_print(finding->impact)); /* its names are printable */
        entry->affected_key = kind_is(subject->kind, KIND_PER_NODE) ? "nodes" : "pods";
    }
    return entry;
}

void report_add_unread(struct report *report, size_t rule, const char *kind, const char *namespace,
                       const char *message)
{
    struct entry *entry = add_entry(report, rule, FINDING_UNKNOWN, kind, namespace);

    entry->detail = entry->message = text_printable_new(message);
}

char *report_command_new(const char *kubectl, const char *verb, const json_object *object,
                         const char *rest)
{
    struct api_version api;
    struct object_key key = key_of_object(object, &api);
    bool is_custom = api_group_is_custom(key.group);
    AUTO_FREE char *target =
        text_format("%s%s%s/%s", text_or(key.kind, "pod"), is_custom ? "." : "",
                    is_custom ? key.group : "", key.name);
    struct text command = {0};

    for (char *at = target; *at != '/'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    text_printf(&command, "%s %s ", kubectl, verb);
    text_append_shell_word(&command, target);
    if (key.namespace != NULL) {
        text_append(&command, " -n ");
        text_append_shell_word(&command, key.namespace);
    }
    text_append(&command, rest);
    return text_steal(&command);
}

static char *fix_command_new(const struct subject *subject, const json_object *patch,
                             const char *kubectl)
{
    AUTO_FREE char *json = text_printable_new(doc_print(patch));
    AUTO_TEXT struct text flags = {0};

    text_append(&flags, " --field-manager=" FIX_MANAGER " --type=json -p ");
    text_append_shell_word(&flags, json);
    AUTO_FREE char *command = report_command_new(kubectl, "patch", subject->object, flags.data);
    return text_printable_new(command);
}

static char *plan_new(const struct subject *subject, const struct finding *finding,
                      struct repair_plan plan, const struct source *source)
{
    const struct rule *rule = subject->config->rules[finding->rule];
    AUTO_TEXT struct text text = {0};

    if (plan.obstacle != NULL) {
        text_printf(&text, "only report it: %s", plan.obstacle);
        return text_printable_new(text_string(&text));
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
    return text_printable_new(text_string(&text));
}

static char *fix_effect_new(const struct subject *subject, const json_object *fixed)
{
    const struct kind *kind = subject->kind;

    if (!kind_rolls(kind) ||
        doc_equal(kind_template(kind, subject->object), kind_template(kind, fixed))) {
        return NULL;
    }
    AUTO_NEEDS struct needs now = subject_needs(subject, subject_pod(subject));
    AUTO_NEEDS struct needs then = subject_needs(subject, kind_pod(kind, fixed));
    struct nodes *nodes = subject_nodes(subject);
    struct text effect = {0};

    text_append(&effect, "It replaces the pods");
    if (now.is_daemon && nodes != NULL) {
        AUTO_JSON json_object *moves = nodes_compare_new(nodes, &now, &then, 1);

        DOC_EACH_MEMBER (move, moves) {
            int64_t count = doc_int_at(move.value, "count");

            text_printf(&effect, ", and %s %" PRId64 " node%s",
                        text_equal(move.key, "lacking") ? "brings them to" : "takes them off",
                        count, count == 1 ? "" : "s");
        }
    } else if (!doc_equal(doc_at(now.spec, "nodeSelector"), doc_at(then.spec, "nodeSelector")) ||
               !doc_equal(doc_at(now.spec, "affinity"), doc_at(then.spec, "affinity")) ||
               !doc_equal(doc_at(now.spec, "tolerations"), doc_at(then.spec, "tolerations"))) {
        text_append(&effect, ", and may move them to other nodes");
    }
    text_append(&effect, ".");
    return text_steal(&effect);
}

/* One command for all of an object's findings, so that its pods roll once. */
static void add_fix(struct entry *entry, const struct subject *subject, const char *kubectl)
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
    entry->edit_first = text_printable_new(origin);
    entry->fix = fix_command_new(subject, patch, kubectl);
    entry->fix_effect = fix_effect_new(subject, copy);
}

char *report_fix_new(const struct subject *subject, const char *kubectl)
{
    struct entry entry = {0};

    add_fix(&entry, subject, kubectl);
    char *fix = entry.fix_effect != NULL ? text_format("%s  # %s", entry.fix, entry.fix_effect)
                                         : STEAL(entry.fix);
    entry_done(&entry);
    return fix;
}

static bool is_told_already(struct report *report, const struct subject *subject,
                            const struct finding *finding)
{
    AUTO_FREE char *message = finding_message(finding, subject);
    bool is_told = table_has(&report->shared, message);

    table_put(&report->shared, message, NULL);
    return is_told;
}

void report_add(struct report *report, const struct subject *subject,
                const struct findings *findings, const struct source *source)
{
    AUTO_REPAIR_DECISION struct repair_decision decision = {0};
    bool needs_fix = source->kubectl != NULL && !source->deleted;
    bool has_fix = false;

    report->objects += subject->family != NULL ? family_count_others(subject) : 1;
    exceptions_note(&report->exceptions, subject);
    if (report->overviews != NULL && !source->deleted &&
        kind_is(subject->kind, KIND_WORKLOAD | KIND_OWNER)) {
        coverage_add(&report->coverage, subject);
    }
    if (report->overviews != NULL && !source->deleted && kind_is(subject->kind, KIND_WORKLOAD)) {
        grid_add(&report->grid, subject, findings);
    }
    if (source->history != NULL) {
        decision =
            repair_decide(&(struct repair_case){subject, findings, .history = source->history});
    }
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->result == FINDING_ADVICE ||
            (finding->is_shared && is_told_already(report, subject, finding))) {
            continue;
        }
        struct entry *entry = report_add_finding(report, subject, finding, source);
        bool can_mend = finding->patch != NULL && finding->strands_pods == NULL;

        if (can_mend && needs_fix) {
            add_fix(entry, subject, source->kubectl);
            needs_fix = false;
            has_fix = entry->fix != NULL;
        }
        entry->is_mended = can_mend && has_fix;
        if (decision.plans != NULL) {
            entry->plan = plan_new(subject, finding, decision.plans[i], source);
        }
    }
}

rule_set report_ignored_rules(const struct report *report)
{
    rule_set ignored = report->ignored_in_parts;

    for (size_t id = 0; id < report->config->rule_count; id++) {
        ignored |= report->config->settings.of[id].mode == MODE_IGNORE ? RULE_BIT(id) : 0;
    }
    return ignored & ~report->config->left_out;
}

json_object *report_overview_new(const struct report *report)
{
    json_object *overview = doc_object_new();

    doc_set_string(overview, "cluster", report->cluster);
    doc_set(overview, "grid", doc_share(report->grid.document));
    doc_set(overview, "coverage", coverage_document_new(&report->coverage));
    return overview;
}

void report_note(struct report *report, json_object **list, json_object *owned_entry,
                 const char *file, size_t line)
{
    doc_set_string(owned_entry, "file", file);
    if (file != NULL && line > 0) {
        doc_set_int(owned_entry, "line", (int64_t)line);
    }
    doc_set_string(owned_entry, "cluster", report->cluster);
    *list = *list != NULL ? *list : doc_array_new();
    doc_append(*list, doc_printable_copy(owned_entry));
    json_object_put(owned_entry);
}

void report_add_error(struct report *report, const char *file, size_t line, const char *message)
{
    json_object *entry = doc_object_new();

    doc_set_string(entry, "message", message);
    report_note(report, &report->errors, entry, file, line);
}

void report_pass_over(struct report *report, enum passed_over_reason reason, const char *file,
                      size_t line, const char *detail)
{
    report_note(report, &report->passed_over, passed_over_entry_new(reason, detail), file, line);
}
