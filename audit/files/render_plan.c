#include "audit/files/render_plan.h"

#include "audit/files/exclusion.h"
#include "base/path.h"
#include "base/yaml/reader.h"

static const char *const chart_inputs[] = {"templates/*", "crds/*", "charts/*", "files/*", NULL};
static const char *const chart_places[] = {"templates/*", "crds/*",   "charts/*",   "files/*",
                                           "ci/*",        "*values*", "Chart.lock", NULL};
static const char *const anything[] = {"*", NULL};

void render_plan_done(struct render_plan *plan)
{
    table_done(&plan->charts);
    table_done(&plan->kustomizations);
    table_done(&plan->covered);
    table_done(&plan->named);
}

/* Helm explains a Chart.yaml that is broken. */
static bool is_application_chart(const char *file)
{
    AUTO_JSON json_object *doc = NULL;
    struct error ignored;

    return text_equal(path_name_at(file), CHART_FILE) &&
           !(yaml_read_file(file, &doc, &ignored) &&
             text_equal(doc_string_at(doc, "type"), "library"));
}

/* The outermost of the planned charts that have the file in such a place; or NULL. */
static const char *outer_chart_at(const struct render_plan *plan, const struct layout *layout,
                                  const char *file, const char *const *places)
{
    const char *chart = layout_chart_at(layout, file, places);

    if (chart == NULL) {
        return NULL;
    }
    return text_or(outer_chart_at(plan, layout, chart, chart_inputs),
                   table_has(&plan->charts, chart) ? chart : NULL);
}

static void plan_charts(struct render_plan *plan, const struct layout *layout,
                        const struct origins *files)
{
    for (size_t i = 0; i < files->count; i++) {
        if (is_application_chart(files->items[i]->resolved)) {
            table_put(&plan->charts, files->items[i]->resolved, NULL);
        }
    }
    for (size_t i = 0; i < files->count; i++) {
        const struct origin *file = files->items[i];
        const char *reader = outer_chart_at(plan, layout, file->resolved, chart_inputs);
        const char *around = outer_chart_at(plan, layout, file->resolved, anything);

        if (reader != NULL) {
            table_put(&plan->covered, file->resolved, NULL);
            table_remove(&plan->charts, file->resolved);
        }
        if (around != NULL && !file->is_related) {
            table_put(&plan->named, around, NULL);
        }
    }
}

static void plan_kustomizations(struct render_plan *plan, const struct layout *layout,
                                const struct origins *files)
{
    AUTO(table_done) struct table bases = {0};

    for (size_t i = 0; i < files->count; i++) {
        const char *file = files->items[i]->resolved;
        const struct kustomization *kustomization = layout_kustomization_at(layout, file);
        AUTO(table_done) struct table inputs = {0};

        if (kustomization == NULL || kustomization->is_component) {
            continue;
        }
        layout_add_inputs(layout, file, true, &inputs);
        /* Those in a circle all stay, so that kubectl can complain of it. */
        bool is_circular = table_has(&inputs, file);
        table_put(&plan->kustomizations, file, NULL);
        table_put(&inputs, file, NULL);
        TABLE_EACH (input, &inputs) {
            table_put(&plan->covered, input.key, NULL);
            if (!is_circular && !text_equal(input.key, file)) {
                table_put(&bases, input.key, NULL);
            }
            /* Its default values are not the ones that are deployed. */
            table_remove(&plan->charts, input.key);
            if (origins_have_named(files, input.key) ||
                (layout_role(layout, input.key) == ROLE_CHART &&
                 table_has(&plan->named, input.key))) {
                table_put(&plan->named, file, NULL);
            }
        }
    }
    TABLE_EACH (base, &bases) {
        table_remove(&plan->kustomizations, base.key);
    }
}

/* False if it was there already, or is excluded. */
static bool add_reader(struct origins *files, const char *resolved, const json_object *excluded)
{
    AUTO_FREE char *here = path_resolve_new(".");
    const char *file = text_or(path_within_at(here, resolved), resolved);

    return !origins_have(files, resolved) && !exclusion_matches(excluded, file, file) &&
           origins_add(files, file, &(struct origin){0}) != NULL;
}

/* Of the named files that nothing in the plan reads. */
static void add_readers(const struct render_plan *plan, const struct layout *layout,
                        struct origins *files, const json_object *excluded)
{
    AUTO(table_done) struct table unread = {0};

    for (size_t i = 0, count = files->count; i < count; i++) {
        const char *file = files->items[i]->resolved;

        if (files->items[i]->is_related || table_has(&plan->covered, file)) {
            continue;
        }
        const char *chart = layout_chart_at(layout, file, chart_places);
        table_put(&unread, file, NULL);
        /* A subchart that was named is rendered by itself, and not as a part of its parent. */
        if (chart != NULL && !table_has(&plan->charts, file) &&
            add_reader(files, chart, excluded) && layout_role(layout, chart) == ROLE_CHART &&
            !table_has(&plan->covered, chart)) {
            table_put(&unread, chart, NULL);
        }
    }
    TABLE_EACH (row, &layout->kustomizations) {
        AUTO(table_done) struct table inputs = {0};

        layout_add_inputs(layout, row.key, false, &inputs);
        TABLE_EACH (input, &inputs) {
            if (table_has(&unread, input.key) &&
                !layout_kustomization_at(layout, row.key)->is_component) {
                add_reader(files, row.key, excluded);
            }
        }
    }
}

void render_plan_make(struct render_plan *plan, const struct layout *layout, struct origins *files,
                      const json_object *excluded)
{
    AUTO(render_plan_done) struct render_plan of_named = {0};

    plan_charts(&of_named, layout, files);
    plan_kustomizations(&of_named, layout, files);
    add_readers(&of_named, layout, files, excluded);
    plan_charts(plan, layout, files);
    plan_kustomizations(plan, layout, files);
}
