/* What the tool that writes a DaemonSet means by its lists, and what it makes of additions. */
#pragma once

#include "policy/subject.h"

#define LAST_APPLIED_ANNOTATION "kubectl.kubernetes.io/last-applied-configuration"

/* What applier_of reads. */
#define APPLIER_FIELDS "/metadata/managedFields/manager", "/metadata/annotations/argocd.*"

/* What the other functions read of a stored DaemonSet. A write takes all of managedFields. */
#define HOLDER_FIELDS \
    "/metadata/managedFields/operation", HELD_TEMPLATE_PATH "/f:spec/f:tolerations"

/* A tool that takes a list with more in it than its manifest for drift. */
struct applier {
    const char *manager; /* a pattern */
    const char *name;
    bool compares_unlisted; /* it does so even where the manifest has no such list */
    bool fails;             /* not even `taints` is then a reason to add */
};

/* NULL for any other tool. */
const struct applier *applier_of(const json_object *workload);

/* Whether its manifest names that field, if only to leave it empty. */
bool applier_names(const json_object *workload, const char *field_pointer);

/* Whether this update has the field as a manifest has it, and does not merely carry along what was
 * there. `has_own` is whether it holds anything that Holdfast did not add. */
bool applier_lists(const struct subject *subject, const char *path, bool has_own);

/* Whether its tolerations are those of an old revision, by kubectl rollout undo. */
bool applier_rolled_back(const struct kind *kind, const json_object *workload);
