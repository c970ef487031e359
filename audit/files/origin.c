#include "audit/files/origin.h"

#include <stdlib.h>

#include "base/path.h"

enum {
    MOST_FOLDERS = 4096 /* more than a path can have */
};

struct origin *origins_add(struct origins *origins, const char *file, const struct origin *model)
{
    struct origin *origin = memory_new(sizeof *origin);

    *origin = *model;
    origin->file = text_copy(file);
    origin->resolved = path_resolve_new(file);
    origins->items = memory_grow(origins->items, origins->count, sizeof(struct origin *));
    origins->items[origins->count++] = origin;
    if (!origins_have(origins, origin->resolved)) {
        table_put(&origins->first_by_resolved, origin->resolved, origin);
    }
    return origin;
}

bool origins_have(const struct origins *origins, const char *resolved)
{
    return table_has(&origins->first_by_resolved, resolved);
}

bool origins_have_named(const struct origins *origins, const char *resolved)
{
    const struct origin *origin = table_get(&origins->first_by_resolved, resolved);

    return origin != NULL && !origin->is_related;
}

void origins_done(struct origins *origins)
{
    for (size_t i = 0; i < origins->count; i++) {
        free(origins->items[i]->file);
        free(origins->items[i]->resolved);
        free(origins->items[i]);
    }
    free(origins->items);
    table_done(&origins->first_by_resolved);
}

/* `name` ends in a slash, which `size` counts. */
static bool has_folder(const char *path, const char *name, size_t size)
{
    for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(path, '/')) {
        if (strncmp(path, name, size) == 0) {
            return true;
        }
        path = slash + 1;
    }
    return false;
}

size_t origin_nearness(const struct origin *a, const struct origin *b)
{
    size_t nearness = 0;
    size_t fork = 0;

    for (size_t i = 0; a->resolved[i] == b->resolved[i]; i++) {
        if (a->resolved[i] == '\0') {
            return SIZE_MAX;
        }
        if (a->resolved[i] == '/') {
            nearness += MOST_FOLDERS;
            fork = i + 1;
        }
    }
    const char *name = a->resolved + fork;
    for (const char *slash = strchr(name, '/'); slash != NULL; slash = strchr(name, '/')) {
        nearness += has_folder(b->resolved + fork, name, (size_t)(slash - name) + 1);
        name = slash + 1;
    }
    return nearness;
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
