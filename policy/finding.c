#include "policy/finding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"

void findings_done(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        free(finding->path);
        json_object_put(finding->child);
        free(finding->from);
        json_object_put(finding->found);
        json_object_put(finding->wanted);
        free(finding->problem);
        free(finding->remedy);
        json_object_put(finding->patch);
        json_object_put(finding->impact_patch);
        json_object_put(finding->impact);
        free(finding->caveat);
        free(finding->effect);
    }
    free(findings->items);
    *findings = (struct findings){0};
}

static struct finding *append(struct findings *findings)
{
    findings->items = memory_grow(findings->items, findings->count, sizeof *findings->items);
    findings->items[findings->count] = (struct finding){0};
    return &findings->items[findings->count++];
}

struct finding *findings_add(struct findings *findings, const struct subject *subject,
                             enum finding_result result, const char *path, const char *problem, ...)
{
    struct finding *finding = append(findings);
    struct text words = {0};
    va_list arguments;

    va_start(arguments, problem);
    text_vprintf(&words, problem, arguments);
    va_end(arguments);
    finding->rule = subject->rule;
    finding->result = result;
    finding->path = text_copy(
        text_starts_with(path, TEMPLATE_PATH) ? kind_path(subject->kind, path).text : path);
    finding->problem = text_steal(&words);
    return finding;
}

struct finding *finding_set_remedy(struct finding *finding, const char *format, ...)
{
    struct text words = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&words, format, arguments);
    va_end(arguments);
    free(finding->remedy);
    finding->remedy = text_steal(&words);
    return finding;
}

struct finding *finding_set_values(struct finding *finding, const json_object *found,
                                   const json_object *wanted)
{
    finding->found = doc_share(found);
    finding->wanted = doc_share(wanted);
    return finding;
}

char *finding_detail(const struct finding *finding)
{
    return text_format("%s%s%s", finding->problem, finding->remedy != NULL ? "; " : "",
                       text_or(finding->remedy, ""));
}

char *finding_title(const struct finding *finding, const struct subject *subject)
{
    const json_object *child = finding->child;

    return child != NULL
               ? object_title(doc_string_at(child, "kind"), doc_string_at(child, "namespace"),
                              doc_string_at(child, "name"))
               : subject_title(subject);
}

char *finding_message(const struct finding *finding, const struct subject *subject)
{
    AUTO_FREE char *title = finding_title(finding, subject);
    AUTO_FREE char *detail = finding_detail(finding);

    return text_format("%s: %s", title, detail);
}

const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_HIGH ? "high" : severity == SEVERITY_LOW ? "low" : "medium";
}

const char *finding_basis_name(enum finding_basis basis)
{
    static const char *const names[] = {NULL, "profile", "learned", "inferred"};

    return names[basis];
}

void findings_recheck_at(struct findings *findings, time_t at)
{
    if (at != 0 && (findings->recheck_at == 0 || at < findings->recheck_at)) {
        findings->recheck_at = at;
    }
}

size_t findings_count(const struct findings *findings, size_t rule, enum finding_result result)
{
    size_t count = 0;

    for (size_t i = 0; i < findings->count; i++) {
        count += findings->items[i].rule == rule && findings->items[i].result == result;
    }
    return count;
}

uint64_t findings_digest(const struct findings *findings, size_t rule)
{
    AUTO_TEXT struct text all = {0};

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->rule == rule && finding->result == FINDING_VIOLATION) {
            text_printf(&all, "%s%s %s", text_or(doc_string_at(finding->child, "name"), ""),
                        finding->path, doc_print(finding->found));
            text_printf(&all, " %s\n", doc_print(finding->wanted));
        }
    }
    /* 52 bits, which any JSON reader holds exactly. Records store it, so it must not change. */
    return all.size > 0 ? digest_number(all.data) >> 12 | 1 : 0;
}

void findings_group_by_child(struct findings *findings)
{
    struct finding *items = findings->items;

    for (size_t placed = 1; placed < findings->count; placed++) {
        size_t next = placed;

        while (next < findings->count && !doc_equal(items[next].child, items[placed - 1].child)) {
            next++;
        }
        if (next < findings->count) {
            struct finding moved = items[next];

            memmove(items + placed + 1, items + placed, (next - placed) * sizeof moved);
            items[placed] = moved;
        }
    }
}

void findings_move(struct findings *to, struct findings *from)
{
    for (size_t i = 0; i < from->count; i++) {
        *append(to) = from->items[i];
    }
    from->count = 0;
    findings_done(from);
}

struct shown finding_show(const json_object *value)
{
    static const char more[] = "...";
    const char *whole = value != NULL ? doc_print(value) : "absent";
    struct shown shown;

    if ((size_t)snprintf(shown.text, sizeof shown.text, "%s", whole) >= sizeof shown.text) {
        size_t end = sizeof shown.text - sizeof more;

        while (end > 0 && (shown.text[end] & 0xc0) == 0x80) {
            end--;
        }
        memcpy(shown.text + end, more, sizeof more);
    }
    return shown;
}
