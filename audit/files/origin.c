#include "audit/files/origin.h"

#include <stdlib.h>

#include "base/path.h"

struct origin *origins_add(struct origins *origins, const char *file, const struct origin *model)
{
    struct origin *origin = memory_new(sizeof *origin);

    *origin = *model;
    origin->file = text_copy(file);
    origin->resolved = path_resolve_new(file);
    origins->items = memory_grow(origins->items, origins->count, sizeof(struct origin *));
    origins->items[origins->count++] = origin;
    return origin;
}

void origins_done(struct origins *origins)
{
    for (size_t i = 0; i < origins->count; i++) {
        free(origins->items[i]->file);
        free(origins->items[i]->resolved);
        free(origins->items[i]);
    }
    free(origins->items);
}

size_t origin_nearness(const struct origin *a, const struct origin *b)
{
    size_t shared = 0;

    for (size_t i = 0; a->resolved[i] == b->resolved[i]; i++) {
        if (a->resolved[i] == '\0') {
            return SIZE_MAX;
        }
        shared += a->resolved[i] == '/';
    }
    return shared;
}

void origin_report_error(const struct origin *origin, size_t line, const char *message,
                         struct report *report)
{
    AUTO_FREE char *explained =
        text_format("%s%s", origin->is_rendered ? "in what was rendered: " : "", message);

    line = origin->is_rendered ? 0 : line;
    if (origin->is_related) {
        report_pass_over(report, PASSED_UNREADABLE, origin->file, line, explained);
    } else {
        report_add_error(report, origin->file, line, explained);
    }
}

void origin_pass_over(const struct origin *origin, enum passed_over_reason reason,
                      struct report *report)
{
    if (!origin->is_related) {
        report_pass_over(report, reason, origin->file, 0, NULL);
    }
}
