#include "audit/files/layout.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"

static void free_kustomization(void *kustomization)
{
    kustomization_free(kustomization);
}

struct layout layout_empty(void)
{
    return (struct layout){.kustomizations.free_value = free_kustomization,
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
    for (size_t i = 0; i < kustomization->input_count; i++) {
        const struct kustomization_input *input = &kustomization->inputs[i];

        if (input->role > layout_role(layout, input->file)) {
            doc_set_int(layout->roles, input->file, input->role);
        }
        layout_survey(layout, input->file);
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
        table_put(&layout->charts, folder, NULL);
    }
    note_kustomization(layout, folder);
    if (access(git, F_OK) != 0) {
        layout_survey(layout, folder);
    }
}

void layout_add_inputs(const struct layout *layout, const char *file, struct table *out)
{
    const struct kustomization *kustomization = layout_kustomization_at(layout, file);

    for (size_t i = 0; kustomization != NULL && i < kustomization->input_count; i++) {
        const char *input = kustomization->inputs[i].file;

        if (!table_has(out, input)) {
            table_put(out, input, NULL);
            layout_add_inputs(layout, input, out);
        }
    }
}

char *layout_chart_new(const struct layout *layout, const char *file, const char *const *patterns)
{
    AUTO_FREE char *folder = path_folder_new(file);

    while (file[0] == '/') {
        if (table_has(&layout->charts, folder) &&
            text_matches_any(patterns, path_within_at(folder, file))) {
            return path_join(folder, CHART_FILE);
        }
        if (text_equal(folder, "/")) {
            break;
        }
        AUTO_FREE char *inner = folder;
        folder = path_folder_new(inner);
    }
    return NULL;
}
