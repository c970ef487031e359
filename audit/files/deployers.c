#include "audit/files/deployers.h"

static const struct {
    const char *group;
    const char *kind;
    enum passed_over_reason reason;
} deployers[] = {
    {"helm.toolkit.fluxcd.io", "HelmRelease", PASSED_HELM_RELEASE},
    {"helm.fluxcd.io", "HelmRelease", PASSED_HELM_RELEASE},
    {"helm.cattle.io", "HelmChart", PASSED_HELM_RELEASE},
    {"kustomize.toolkit.fluxcd.io", "Kustomization", PASSED_APPLICATION},
    {"argoproj.io", "Application", PASSED_APPLICATION},
    {"argoproj.io", "ApplicationSet", PASSED_APPLICATION},
};

void deployers_note(const json_object *object, const struct source *source, struct report *report)
{
    struct api_version api = object_api(object);
    const char *kind = doc_string_at(object, "kind");

    for (size_t i = 0; i < ARRAY_LEN(deployers); i++) {
        if (text_equal(deployers[i].group, api.group) && text_equal(deployers[i].kind, kind)) {
            AUTO_FREE char *title = object_title_of(object);

            report_pass_over(report, deployers[i].reason, source->file, source->line, title);
        }
    }
}
