#include "policy/finding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void findings_done(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        free(finding->path);
        json_object_put(finding->found);
        json_object_put(finding->wanted);
        free(finding->message);
        json_object_put(finding->patch);
        free(finding->caveat);
    }
    free(findings->items);
    *findings = (struct findings){0};
}

struct finding *findings_add(struct findings *findings)
{
    findings->items = memory_grow(findings->items, findings->count, sizeof *findings->items);
    findings->items[findings->count] = (struct finding){0};
    return &findings->items[findings->count++];
}

void findings_move(struct findings *to, struct findings *from)
{
    for (size_t i = 0; i < from->count; i++) {
        *findings_add(to) = from->items[i];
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
