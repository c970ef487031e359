#include "audit/files/readers.h"

#include "audit/files/exclusion.h"
#include "audit/files/render_plan.h"
#include "base/path.h"

static const char *const chart_places[] = {"templates/*", "crds/*",   "charts/*",   "files/*",
                                           "ci/*",        "*values*", "Chart.lock", NULL};

/* False if it was there already, or is excluded. */
static bool add(struct origins *files, const char *resolved, const json_object *excluded)
{
    AUTO_FREE char *here = path_resolve_new(".");
    const char *file = text_or(path_within_at(here, resolved), resolved);

    return !origins_have(files, resolved) && !exclusion_matches(excluded, file, file) &&
           origins_add(files, file, &(struct origin){0}) != NULL;
}

/* By itself, or through its components. */
static bool reads_any(const struct layout *layout, const struct kustomization *kustomization,
                      const struct table *wanted, struct table *visited)
{
    for (size_t i = 0; i < kustomization->input_count; i++) {
        const char *input = kustomization->inputs[i].file;
        const struct kustomization *inner = layout_kustomization_at(layout, input);

        if (table_has(wanted, input)) {
            return true;
        }
        if (inner != NULL && inner->is_component && !table_has(visited, input)) {
            table_put(visited, input, NULL);
            if (reads_any(layout, inner, wanted, visited)) {
                return true;
            }
        }
    }
    return false;
}

void readers_add(struct origins *files, const struct layout *layout, const json_object *excluded)
{
    AUTO(render_plan_done) struct render_plan plan = {0};
    AUTO(table_done) struct table unread = {0};

    render_plan_make(&plan, layout, files);
    for (size_t i = 0, count = files->count; i < count; i++) {
        const char *file = files->items[i]->resolved;

        if (files->items[i]->is_related || table_has(&plan.covered, file)) {
            continue;
        }
        AUTO_FREE char *chart = layout_chart_new(layout, file, chart_places);
        table_put(&unread, file, NULL);
        /* A subchart that was named is rendered by itself, and not as a part of its parent. */
        if (chart != NULL && !table_has(&plan.charts, file) && add(files, chart, excluded) &&
            layout_role(layout, chart) == ROLE_CHART && !table_has(&plan.covered, chart)) {
            table_put(&unread, chart, NULL);
        }
    }
    TABLE_EACH (row, &layout->kustomizations) {
        const struct kustomization *kustomization = row.value;
        AUTO(table_done) struct table visited = {0};

        if (!kustomization->is_component && reads_any(layout, kustomization, &unread, &visited)) {
            add(files, row.key, excluded);
        }
    }
}
