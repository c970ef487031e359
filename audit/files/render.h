/* Reads what the user's own helm and kubectl make of a chart or a kustomization. */
#pragma once

#include "audit/files/manifests.h"

/* `origin` is the Chart.yaml or the kustomization file. `arguments` is a list of strings for the
 * program, or NULL. A failure goes to the report. */
void render_chart(struct manifests *manifests, const struct origin *origin,
                  const json_object *arguments, struct report *report);
void render_kustomization(struct manifests *manifests, const struct origin *origin,
                          const json_object *arguments, struct report *report);
