/* The kustomizations and charts around the files of an input, which tell what each file is. All
 * paths are resolved. */
#pragma once

#include "audit/files/kustomization.h"
#include "base/table.h"

#define CHART_FILE "Chart.yaml"

struct layout {
    struct table surveyed;       /* folders */
    struct table charts;         /* from a folder to its Chart.yaml */
    struct table kustomizations; /* by file */
    json_object *roles;          /* by file */
};

struct layout layout_empty(void);
void layout_done(struct layout *layout);

/* Looks in the file's folder and in those above it, up to the top of its Git repository. Call for
 * every file before asking about any. */
void layout_survey(struct layout *layout, const char *file);

enum kustomize_role layout_role(const struct layout *layout, const char *file);

/* NULL unless the file is one. */
const struct kustomization *layout_kustomization_at(const struct layout *layout, const char *file);

/* Adds, as keys, the files that a kustomization reads: by itself, through its components, and if so
 * asked through its bases. */
void layout_add_inputs(const struct layout *layout, const char *file, bool through_bases,
                       struct table *out);

/* The Chart.yaml of the nearest chart in which the file's path matches one of the patterns, which
 * end in NULL; or NULL. */
const char *layout_chart_at(const struct layout *layout, const char *file,
                            const char *const *patterns);
