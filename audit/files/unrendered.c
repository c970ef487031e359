#include "audit/files/unrendered.h"

#include "base/path.h"
#include "base/yaml/reader.h"

static const char *const template_places[] = {"templates/*", NULL};
static const char *const setting_places[] = {CHART_FILE, "*values*.y*ml", "ci/*", NULL};

/* The keys are resolved paths. */
struct survey {
    const struct layout *layout;
    const struct origins *files;
    struct table with_templates; /* charts of which a template is named, and speaks for itself */
    struct table seen_charts;
    struct report *report;
};

static void note_kustomization(const struct survey *survey, const struct origin *origin)
{
    const struct kustomization *kustomization =
        layout_kustomization_at(survey->layout, origin->resolved);

    if (kustomization == NULL) {
        return;
    }
    AUTO_FREE char *here = path_resolve_new(".");
    const char *unchecked = kustomization->only_rendered;

    for (size_t i = 0; unchecked == NULL && i < kustomization->input_count; i++) {
        const struct kustomization_input *input = &kustomization->inputs[i];

        if (input->role == ROLE_RESOURCE && !origins_have_named(survey->files, input->file)) {
            unchecked = text_or(path_within_at(here, input->file), input->file);
        }
    }
    if (unchecked != NULL) {
        AUTO_FREE char *detail =
            text_format("kustomization of %s, which was not checked", unchecked);

        report_pass_over(survey->report, PASSED_KUSTOMIZATION, origin->file, 0, detail);
    }
}

static bool deploys_more(const struct survey *survey, const char *chart)
{
    AUTO_FREE char *folder = path_folder_new(chart);
    AUTO_FREE char *templates = path_join(folder, "templates");
    AUTO_JSON json_object *doc = NULL;
    struct error ignored;

    yaml_read_file(chart, &doc, &ignored);
    return !text_equal(doc_string_at(doc, "type"), "library") &&
           (!doc_is_empty(doc_at(doc, "dependencies")) ||
            (path_is_folder(templates) && !table_has(&survey->with_templates, chart)));
}

static void note_chart(struct survey *survey, const struct render_plan *plan,
                       const struct origin *origin)
{
    AUTO_FREE char *chart = layout_chart_new(survey->layout, origin->resolved, setting_places);

    if (chart == NULL || table_has(&survey->seen_charts, chart) ||
        table_has(&plan->charts, chart) || table_has(&plan->covered, chart)) {
        return;
    }
    table_put(&survey->seen_charts, chart, NULL);
    if (deploys_more(survey, chart)) {
        origin_pass_over(origin, PASSED_HELM_CHART, survey->report);
    }
}

void unrendered_note(const struct origins *files, const struct layout *layout,
                     const struct render_plan *plan, struct report *report)
{
    struct survey survey = {layout, files, .report = report};

    for (size_t i = 0; i < files->count; i++) {
        const struct origin *origin = files->items[i];
        AUTO_FREE char *chart =
            origin->is_related ? NULL : layout_chart_new(layout, origin->resolved, template_places);

        if (chart != NULL) {
            table_put(&survey.with_templates, chart, NULL);
        }
    }
    for (size_t i = 0; i < files->count; i++) {
        const struct origin *origin = files->items[i];

        if (!origin->is_related && !table_has(&plan->covered, origin->resolved)) {
            note_kustomization(&survey, origin);
            note_chart(&survey, plan, origin);
        }
    }
    table_done(&survey.with_templates);
    table_done(&survey.seen_charts);
}
