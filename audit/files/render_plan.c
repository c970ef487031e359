#include "audit/files/render_plan.h"

#include "base/path.h"
#include "base/yaml/reader.h"

static const char *const chart_inputs[] = {"templates/*", "crds/*", "charts/*", "files/*", NULL};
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
static char *outer_chart_new(const struct render_plan *plan, const struct layout *layout,
                             const char *file, const char *const *places)
{
    AUTO_FREE char *chart = layout_chart_new(layout, file, places);

    if (chart == NULL) {
        return NULL;
    }
    char *outer = outer_chart_new(plan, layout, chart, chart_inputs);
    return outer != NULL || !table_has(&plan->charts, chart) ? outer : STEAL(chart);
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
        AUTO_FREE char *reader = outer_chart_new(plan, layout, file->resolved, chart_inputs);
        AUTO_FREE char *around = outer_chart_new(plan, layout, file->resolved, anything);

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
        layout_add_inputs(layout, file, &inputs);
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

void render_plan_make(struct render_plan *plan, const struct layout *layout,
                      const struct origins *files)
{
    plan_charts(plan, layout, files);
    plan_kustomizations(plan, layout, files);
}
