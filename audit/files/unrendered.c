#include "audit/files/unrendered.h"

#include "base/path.h"
#include "base/yaml/reader.h"

static const char *const template_places[] = {"templates/*", NULL};
static const char *const setting_places[] = {CHART_FILE, "*values*.y*ml", "ci/*", NULL};

static void note_kustomization(const struct kustomization *kustomization,
                               const struct origins *files, const struct origin *origin,
                               struct report *report)
{
    AUTO_FREE char *here = path_resolve_new(".");
    const char *unchecked = kustomization->only_rendered;

    DOC_EACH_MEMBER (input, kustomization->inputs) {
        if (unchecked == NULL && doc_int(input.value) == ROLE_RESOURCE &&
            !origins_have_named(files, input.key)) {
            unchecked = text_or(path_within_at(here, input.key), input.key);
        }
    }
    if (unchecked != NULL) {
        AUTO_FREE char *detail =
            text_format("kustomization of %s, which was not checked", unchecked);

        report_pass_over(report, PASSED_KUSTOMIZATION, origin->file, 0, detail);
    }
}

/* A template that is named speaks for itself. */
static bool deploys_more(const char *chart, bool has_named_template)
{
    AUTO_FREE char *folder = path_folder_new(chart);
    AUTO_FREE char *templates = path_join(folder, "templates");
    AUTO_JSON json_object *doc = NULL;
    struct error ignored;

    yaml_read_file(chart, &doc, &ignored);
    return !text_equal(doc_string_at(doc, "type"), "library") &&
           (!doc_is_empty(doc_at(doc, "dependencies")) ||
            (path_is_folder(templates) && !has_named_template));
}

void unrendered_note(const struct origins *files, const struct layout *layout,
                     const struct render_plan *plan, struct report *report)
{
    AUTO(table_done) struct table with_templates = {0};
    AUTO(table_done) struct table seen_charts = {0};

    for (size_t i = 0; i < files->count; i++) {
        const char *chart = layout_chart_at(layout, files->items[i]->resolved, template_places);

        if (chart != NULL && !files->items[i]->is_related) {
            table_put(&with_templates, chart, NULL);
        }
    }
    for (size_t i = 0; i < files->count; i++) {
        const struct origin *origin = files->items[i];
        const struct kustomization *kustomization =
            layout_kustomization_at(layout, origin->resolved);
        const char *chart = layout_chart_at(layout, origin->resolved, setting_places);

        if (origin->is_related || table_has(&plan->covered, origin->resolved)) {
            continue;
        }
        if (kustomization != NULL) {
            note_kustomization(kustomization, files, origin, report);
        }
        if (chart != NULL && !table_has(&seen_charts, chart) && !table_has(&plan->charts, chart) &&
            !table_has(&plan->covered, chart)) {
            table_put(&seen_charts, chart, NULL);
            if (deploys_more(chart, table_has(&with_templates, chart))) {
                origin_pass_over(origin, PASSED_HELM_CHART, report);
            }
        }
    }
}
