#include "audit/files/layout.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"

struct layout layout_empty(void)
{
    return (struct layout){.charts.free_value = free,
                           .kustomizations.free_value = kustomization_free,
                           .roles = doc_object_new()};
}

void layout_done(struct layout *layout)
{
    table_done(&layout->surveyed);
    table_done(&layout->charts);
    table_done(&layout->kustomizations);
    json_object_put(layout->roles);
}

enum kustomize_role layout_role(const struct layout *layout, const char *file)
{
    return (enum kustomize_role)doc_int_at(layout->roles, file);
}

const struct kustomization *layout_kustomization_at(const struct layout *layout, const char *file)
{
    return table_get(&layout->kustomizations, file);
}

static void note_kustomization(struct layout *layout, const char *folder)
{
    AUTO_FREE char *file = kustomization_find_new(folder);
    struct kustomization *kustomization = file != NULL && !table_has(&layout->kustomizations, file)
                                              ? kustomization_read_new(file)
                                              : NULL;

    if (kustomization == NULL) {
        return;
    }
    table_put(&layout->kustomizations, file, kustomization);
    DOC_EACH_MEMBER (input, kustomization->inputs) {
        if (doc_int(input.value) > layout_role(layout, input.key)) {
            doc_set(layout->roles, input.key, doc_share(input.value));
        }
        layout_survey(layout, input.key);
    }
}

void layout_survey(struct layout *layout, const char *file)
{
    AUTO_FREE char *folder = path_folder_new(file);

    if (file[0] != '/' || table_has(&layout->surveyed, folder)) {
        return;
    }
    AUTO_FREE char *chart = path_join(folder, CHART_FILE);
    AUTO_FREE char *git = path_join(folder, ".git");

    table_put(&layout->surveyed, folder, NULL);
    if (path_is_file(chart)) {
        table_put(&layout->charts, folder, STEAL(chart));
    }
    note_kustomization(layout, folder);
    if (access(git, F_OK) != 0) {
        layout_survey(layout, folder);
    }
}

void layout_add_inputs(const struct layout *layout, const char *file, bool through_bases,
                       struct table *out)
{
    const struct kustomization *kustomization = layout_kustomization_at(layout, file);

    DOC_EACH_MEMBER (input, kustomization != NULL ? kustomization->inputs : NULL) {
        const struct kustomization *inner = layout_kustomization_at(layout, input.key);
        bool is_new = !table_has(out, input.key);

        table_put(out, input.key, NULL);
        if (is_new && inner != NULL && (through_bases || inner->is_component)) {
            layout_add_inputs(layout, input.key, through_bases, out);
        }
    }
}

const char *layout_chart_at(const struct layout *layout, const char *file,
                            const char *const *patterns)
{
    AUTO_FREE char *folder = text_copy(file);

    for (char *slash = strrchr(folder, '/'); slash != NULL; slash = strrchr(folder, '/')) {
        *slash = '\0';
        const char *chart = table_get(&layout->charts, text_or(folder, "/"));

        if (chart != NULL && text_matches_any(patterns, file + strlen(folder) + 1)) {
            return chart;
        }
    }
    return NULL;
}
