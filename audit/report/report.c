#include "audit/report/report.h"

#include <ctype.h>
#include <stdlib.h>

#include "audit/plan.h"
#include "audit/report/impact.h"
#include "base/yaml/lines.h"

void report_done(struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        free(report->findings[i]);
    }
    free(report->findings);
    json_object_put(report->errors);
    json_object_put(report->reviews);
}

void report_locate(json_object *entry, const char *file, size_t line)
{
    if (file != NULL) {
        doc_set(entry, "file", doc_printable_new(file));
    }
    if (line > 0) {
        doc_set_int(entry, "line", (int64_t)line);
    }
}

json_object *report_entry_new(enum rule_id rule, enum finding_result result, const char *kind,
                              const char *namespace, const char *name, const char *path,
                              const char *message)
{
    json_object *entry = doc_object_new();

    doc_set_string(entry, "rule", config_rule_name(rule));
    doc_set_string(entry, "result", result == FINDING_VIOLATION ? "violation" : "unknown");
    doc_set(entry, "kind", doc_printable_new(kind));
    doc_set(entry, "namespace", doc_printable_new(text_or(namespace, "")));
    doc_set(entry, "name", doc_printable_new(name));
    doc_set(entry, "path", doc_printable_new(path));
    doc_set(entry, "message", doc_printable_new(message));
    return entry;
}

void report_add_entry(struct report *report, json_object *owned_entry)
{
    AUTO_JSON json_object *entry = owned_entry;
    bool violation = text_equal(doc_string_at(entry, "result"), "violation");

    report->violations += violation;
    report->unknowns += !violation;
    report->findings = memory_grow(report->findings, report->finding_count, sizeof(char *));
    report->findings[report->finding_count++] = text_copy(doc_print(entry));
}

static json_object *fix_command_new(const struct subject *subject, const struct finding *finding,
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
    text_append(&command, " --type=json -p ");
    text_append_shell_word(&command, doc_print(finding->patch));
    return doc_printable_new(command.data);
}

static void add_impact(json_object *entry, const json_object *impact, enum rule_id rule)
{
    AUTO_TEXT struct text description = {0};

    if (impact != NULL) {
        impact_describe(impact, rule, &description);
        doc_set_string(entry, "impact", description.data);
        doc_set(entry, "nodes", doc_share(impact));
    }
}

void report_add(struct report *report, const struct subject *subject,
                const struct findings *findings, const struct source *source,
                const json_object *nodes)
{
    unsigned weighed = 0;

    report->objects++;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->result == FINDING_ADVICE) {
            continue;
        }
        json_object *entry = report_entry_new(finding->rule, finding->result, subject->kind->name,
                                              subject->namespace, object_name(subject->object),
                                              finding->path, finding->message);
        size_t line = yaml_line_at(subject->object, finding->path);

        report_locate(entry, source->file, line > 0 ? line : source->line);
        /* The findings of one rule share one cost, which stands on the first. */
        if (impact_applies(finding) && (weighed & 1U << finding->rule) == 0) {
            AUTO_JSON json_object *impact =
                impact_new(subject->object, findings, finding->rule, nodes);

            add_impact(entry, impact, finding->rule);
            weighed |= 1U << finding->rule;
        }
        if (finding->patch != NULL && source->kubectl != NULL) {
            doc_set(entry, "fix", fix_command_new(subject, finding, source->kubectl));
        }
        if (source->plans) {
            AUTO_FREE char *plan = plan_describe(subject, finding);

            doc_set(entry, "plan", doc_printable_new(plan));
        }
        report_add_entry(report, entry);
    }
}

void report_add_error(struct report *report, const char *file, size_t line, const char *message)
{
    json_object *entry = doc_object_new();

    report_locate(entry, file, line);
    doc_set(entry, "message", doc_printable_new(message));
    if (report->errors == NULL) {
        report->errors = doc_array_new();
    }
    doc_append(report->errors, entry);
}
