/* The pod template annotation with which repair starts a rollout. */
#pragma once

#include "model/kind.h"

#define ROLLOUT_MARK "holdfast.dev/rollout-digest"
#define ROLLOUT_MARK_PATH TEMPLATE_PATH "/metadata/annotations/holdfast.dev~1rollout-digest"

json_object *rollout_mark_patch_new(const struct kind *kind, const json_object *workload,
                                    const char *value);

/* The old object's mark if the new one lacks it, or NULL. Admission puts such a mark back. */
const char *rollout_mark_dropped(const struct kind *kind, const json_object *workload,
                                 const json_object *old);

/* Whether two templates differ, once a dropped mark is put back. */
bool rollout_mark_aside_changes(const json_object *template, const json_object *old);
