/* What a kustomization makes of the files that it names. */
#pragma once

#include "base/json/doc.h"

/* Where a file has several, the last counts. */
enum kustomize_role {
    ROLE_NONE,
    ROLE_DATA,     /* the content of a ConfigMap or a Secret, or a setting of Kustomize */
    ROLE_PATCH,    /* a part of an object */
    ROLE_CHART,    /* the Chart.yaml of a chart that it renders with values of its own */
    ROLE_RESOURCE, /* whole objects, or another kustomization */
};

struct kustomization {
    bool is_component; /* only another kustomization can render it */
    /* From each resolved file to its role. A folder's is its kustomization file. */
    json_object *inputs;
    char *only_rendered; /* its first chart, or resource that is no file here; or NULL */
};

/* The resolved path of the folder's kustomization file, or NULL. */
char *kustomization_find_new(const char *folder);

/* NULL for a file that is no kustomization, or that cannot be read. */
struct kustomization *kustomization_read_new(const char *file);
void kustomization_free(void *kustomization);
