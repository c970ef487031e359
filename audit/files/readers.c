#include "audit/files/readers.h"

#include "audit/files/exclusion.h"
#include "audit/files/render_plan.h"
#include "base/multimap.h"
#include "base/path.h"

static const char *const chart_places[] = {"templates/*", "crds/*",   "charts/*",   "files/*",
                                           "ci/*",        "*values*", "Chart.lock", NULL};

struct search {
    struct origins *files;
    const struct layout *layout;
    const json_object *excluded;
    struct table listed;
    struct multimap kustomizations; /* by each file that they name */
};

static void index_kustomizations(struct search *search)
{
    TABLE_EACH (row, &search->layout->kustomizations) {
        const struct kustomization *kustomization = row.value;
        AUTO(table_done) struct table seen = {0};

        for (size_t i = 0; i < kustomization->input_count; i++) {
            const char *input = kustomization->inputs[i].file;

            if (!table_has(&seen, input)) {
                table_put(&seen, input, NULL);
                multimap_add(&search->kustomizations, input, row.key);
            }
        }
    }
}

static void add(struct search *search, const char *resolved)
{
    if (table_has(&search->listed, resolved)) {
        return;
    }
    AUTO_FREE char *here = path_resolve_new(".");
    const char *file = text_or(path_within_at(here, resolved), resolved);

    table_put(&search->listed, resolved, NULL);
    if (!exclusion_matches(search->excluded, file, file)) {
        origins_add(search->files, file, &(struct origin){0});
    }
}

static void add_chart(struct search *search, const struct render_plan *plan, const char *file)
{
    AUTO_FREE char *chart = layout_chart_new(search->layout, file, chart_places);

    /* A subchart that was named is rendered by itself, and not as a part of its parent. */
    if (chart != NULL && !table_has(&plan->charts, file)) {
        add(search, chart);
    }
}

static void add_kustomizations(struct search *search, const char *file, struct table *visited)
{
    if (table_has(visited, file)) {
        return;
    }
    table_put(visited, file, NULL);
    for (size_t i = 0; multimap_key(&search->kustomizations, file, i) != NULL; i++) {
        const char *reader = multimap_key(&search->kustomizations, file, i);

        if (layout_kustomization_at(search->layout, reader)->is_component) {
            add_kustomizations(search, reader, visited);
        } else {
            add(search, reader);
        }
    }
}

void readers_add(struct origins *files, const struct layout *layout, const json_object *excluded)
{
    struct search search = {files, layout, .excluded = excluded};
    AUTO(render_plan_done) struct render_plan plan = {0};
    AUTO(table_done) struct table visited = {0};

    render_plan_make(&plan, layout, files);
    index_kustomizations(&search);
    for (size_t i = 0; i < files->count; i++) {
        table_put(&search.listed, files->items[i]->resolved, NULL);
    }
    /* A chart that is added comes round too, since a kustomization may read it. */
    for (size_t i = 0, count = files->count; i < files->count; i++) {
        const char *file = files->items[i]->resolved;

        if (files->items[i]->is_related || table_has(&plan.covered, file)) {
            continue;
        }
        if (i < count) {
            add_chart(&search, &plan, file);
        }
        if (i < count || layout_role(layout, file) == ROLE_CHART) {
            add_kustomizations(&search, file, &visited);
        }
    }
    table_done(&search.listed);
    multimap_done(&search.kustomizations);
}
