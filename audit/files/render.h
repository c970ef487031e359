/* Reads what the user's own helm and kubectl make of a chart or a kustomization. */
#pragma once

#include "audit/files/manifests.h"

/* The lists hold strings, and may be NULL. */
struct render_options {
    const json_object *helm_arguments;
    const json_object *kustomize_arguments;
    int64_t timeout_ms; /* for each run of a program */
};

/* `origin` is the Chart.yaml or the kustomization file. A failure goes to the report. What comes
 * of a template that one of the `excluded` patterns matches is dropped. */
void render_chart(struct manifests *manifests, const struct origin *origin,
                  const struct render_options *options, const json_object *excluded,
                  struct report *report);
void render_kustomization(struct manifests *manifests, const struct origin *origin,
                          const struct render_options *options, struct report *report);
