/* For people: the gravest findings first, grouped by object, with a summary. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/base64.h"
#include "report/format.h"

enum {
    MOST_FOLDED_NAMES = 5
};

struct palette {
    const char *bold;
    const char *red;
    const char *yellow;
    const char *plain;
};

static struct palette palette_for(FILE *out)
{
    if (isatty(fileno(out)) && text_is_empty(getenv("NO_COLOR")) &&
        !text_equal(getenv("TERM"), "dumb")) {
        return (struct palette){"\033[1m", "\033[31m", "\033[33m", "\033[0m"};
    }
    return (struct palette){"", "", "", ""};
}

void format_place(const char *file, size_t line, FILE *out)
{
    if (line > 0) {
        fprintf(out, "%s:%zu: ", file, line);
    } else if (file != NULL) {
        fprintf(out, "%s: ", file);
    }
}

static char *title_new(const struct entry *entry)
{
    AUTO_FREE char *title = object_title(entry->kind, entry->namespace, text_or(entry->name, "*"));

    return text_format("%s%s%s", title, entry->cluster != NULL ? " in " : "",
                       text_or(entry->cluster, ""));
}

static void print_extra(const char *label, const char *text, FILE *out)
{
    if (text != NULL) {
        fprintf(out, "    %s: %s\n", label, text);
    }
}

/* The entry with the object's fix, if this is the gravest that it mends: a milder may be folded. */
static const struct entry *fix_for(const struct report *report, const struct entry *entry)
{
    const struct entry *end = report->findings + report->finding_count;
    const struct entry *holder = entry;

    if (!entry->is_mended) {
        return NULL;
    }
    while (holder->fix == NULL) {
        holder--;
    }
    for (const struct entry *other = holder; other < end && (other == holder || other->fix == NULL);
         other++) {
        if (other->is_mended && !other->is_known &&
            (other->severity == entry->severity ? other < entry
                                                : other->severity > entry->severity)) {
            return NULL;
        }
    }
    return holder;
}

static void print_finding(const struct report *report, const struct entry *entry,
                          const struct palette *palette, struct text *last_title, FILE *out)
{
    AUTO_FREE char *title = title_new(entry);

    if (!text_equal(title, last_title->data)) {
        fprintf(out, "%s%s%s%s\n", last_title->size > 0 ? "\n" : "", palette->bold, title,
                palette->plain);
        text_truncate(last_title, 0);
        text_append(last_title, title);
    }
    fputs("  ", out);
    format_place(entry->file, entry->line, out);
    fprintf(out, "%s%s%s [%s] %s\n",
            entry->result == FINDING_VIOLATION ? palette->red : palette->yellow,
            entry_result_name(entry), palette->plain, entry->rule->name, entry->detail);
    print_extra("impact", entry->impact, out);
    const struct entry *holder = fix_for(report, entry);
    if (holder != NULL) {
        print_extra("edit first", holder->edit_first, out);
        print_extra("fix", holder->fix, out);
        print_extra("effect of the fix", holder->fix_effect, out);
    }
    print_extra("plan", entry->plan, out);
}

static void print_answer(const char *route, const json_object *response, FILE *out)
{
    AUTO_TEXT struct text patch = {0};

    if (doc_true_at(response, "allowed")) {
        fprintf(out, "  /%s: allowed\n", route);
    } else {
        fprintf(out, "  /%s: denied: %s\n", route, doc_string_at(response, "status", "message"));
    }
    if (base64_decode(doc_string_at(response, "patch"), &patch) && patch.size > 0) {
        AUTO_FREE char *printable = text_printable_new(patch.data);

        print_extra("patch", printable, out);
    }
    DOC_EACH_ITEM (warning, doc_at(response, "warnings")) {
        print_extra("warning", doc_string(warning.value), out);
    }
}

static void print_count(size_t count, const char *noun, const char *after, FILE *out)
{
    fprintf(out, "%zu %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

static bool is_new_at(const struct entry *finding, enum severity severity)
{
    return finding->severity == severity && !finding->is_known;
}

static void print_section(const struct report *report, enum severity severity, const char *heading,
                          FILE *out)
{
    struct palette palette = palette_for(out);
    AUTO_TEXT struct text last_title = {0};
    size_t count = 0;

    ARRAY_EACH (entry, report->findings, report->finding_count) {
        count += is_new_at(entry, severity);
    }
    /* Where nothing could be weighed, a heading would set nothing apart. */
    if (count > 0 &&
        (severity != SEVERITY_MEDIUM || count < report->finding_count - report->known)) {
        fprintf(out, "%s\n\n", heading);
    }
    for (size_t i = 0; i < report->finding_count; i++) {
        if (is_new_at(&report->findings[i], severity)) {
            print_finding(report, &report->findings[i], &palette, &last_title, out);
        }
    }
    fputs(count > 0 ? "\n" : "", out);
}

static void fold_low(const struct report *report, FILE *out)
{
    AUTO_TEXT_LIST struct text_list names = {.most = MOST_FOLDED_NAMES};

    ARRAY_EACH (entry, report->findings, report->finding_count) {
        if (is_new_at(entry, SEVERITY_LOW)) {
            AUTO_FREE char *title = title_new(entry);

            text_list_add(&names, "%s [%s]", title, entry->rule->name);
        }
    }
    if (names.count > 0) {
        fprintf(out,
                "Low severity, as nothing is affected yet: %s. --show-low prints them in full.\n\n",
                names.text.data);
    }
}

static void print_exceptions(const json_object *exceptions, FILE *out)
{
    static const struct {
        const char *state;
        const char *heading;
    } groups[] = {{"inForce", "Exceptions in force"},
                  {"expired", "Exceptions that have run out"},
                  {"unmatched", "Exceptions that match nothing that was checked"},
                  {"misplaced", "Exceptions in the wrong place"}};

    for (size_t i = 0; i < ARRAY_LEN(groups); i++) {
        size_t printed = 0;

        DOC_EACH_ITEM (entry, exceptions) {
            if (!text_equal(doc_string_at(entry.value, "state"), groups[i].state)) {
                continue;
            }
            if (printed++ == 0) {
                fprintf(out, "%s:\n", groups[i].heading);
            }
            fprintf(out, "  %s\n", doc_string_at(entry.value, "message"));
            print_extra("effect", doc_string_at(entry.value, "effect"), out);
        }
        fputs(printed > 0 ? "\n" : "", out);
    }
}

static void print_cluster(const json_object *cluster, bool is_alone, FILE *out)
{
    fprintf(out, "Cluster %s at %s", doc_string_at(cluster, "name"),
            doc_string_at(cluster, "time"));
    if (doc_at(cluster, "error") != NULL) {
        fputs(doc_int_at(cluster, "objects") > 0 ? ": was audited only in part"
                                                 : ": could not be audited",
              out);
    } else if (!is_alone) {
        fputs(": ", out);
        print_count((size_t)doc_int_at(cluster, "violations"), "violation", ", ", out);
        fprintf(out, "%" PRId64 " unknown", doc_int_at(cluster, "unknowns"));
    }
    fputs(".\n", out);
    if (doc_at(cluster, "installed") != NULL) {
        fprintf(out, "%s%s\n", is_alone ? "" : "  ", doc_string_at(cluster, "installed"));
    }
}

static void print_ignored_rules(const json_object *names, FILE *out)
{
    DOC_EACH_ITEM (name, names) {
        fputs(name.index == 0 ? "Not checked where the config sets their mode to ignore: " : ", ",
              out);
        fputs(doc_string(name.value), out);
    }
    fputs(names != NULL ? ".\n" : "", out);
}

void format_text(const struct report *report, FILE *out)
{
    AUTO_JSON json_object *document = format_document_new(report);

    DOC_EACH_ITEM (review, report->reviews) {
        format_place(doc_string_at(review.value, "file"), (size_t)doc_int_at(review.value, "line"),
                     out);
        fputs("the webhook would answer\n", out);
        print_answer("mutate", doc_at(review.value, "mutate", "response"), out);
        print_answer("validate", doc_at(review.value, "validate", "response"), out);
        fputs("\n", out);
    }
    print_section(report, SEVERITY_HIGH, "High severity: pods or rights are wrong now.", out);
    print_section(report, SEVERITY_MEDIUM, "Medium severity: something may be wrong.", out);
    if (report->shows_low) {
        print_section(report, SEVERITY_LOW, "Low severity: nothing is affected yet.", out);
    } else {
        fold_low(report, out);
    }
    print_exceptions(doc_at(document, "exceptions"), out);
    passed_over_print(report->passed_over, out);
    DOC_EACH_ITEM (cluster, report->clusters) {
        print_cluster(cluster.value, doc_count(report->clusters) == 1, out);
    }
    print_ignored_rules(doc_at(document, "ignoredRules"), out);
    if (report->objects == 0 && report->finding_count == 0 && report->errors != NULL) {
        fputs("Nothing was checked: ", out);
        print_count(doc_count(report->errors), "error", ".\n", out);
        return;
    }
    fputs("Checked ", out);
    print_count(report->objects, "object", ": ", out);
    print_count(report->violations, "violation", ", ", out);
    fprintf(out, "%zu unknown", report->unknowns);
    if (report->known > 0) {
        fprintf(out, ", %zu more in the baseline", report->known);
    }
    if (report->errors != NULL) {
        fputs(", ", out);
        print_count(doc_count(report->errors), "error", "", out);
    }
    fputs(".\n", out);
}
