/* The ConfigMaps and Secrets that a pod template uses, and whether `rollout` follows them. */
#pragma once

#include "policy/rules/rollout/reloaders.h"
#include "policy/subject.h"

#define ROLLOUT_OPT_IN_ANNOTATION "holdfast.dev/rollout"
#define ROLLOUT_EXCLUDE_ANNOTATION "holdfast.dev/rollout-exclude"

/* What uses_new reads. */
#define USES_FIELDS                                                                         \
    CONTAINER_FIELD("env"), CONTAINER_FIELD("envFrom"), POD_SPEC_PATH "/volumes/configMap", \
        POD_SPEC_PATH "/volumes/secret", POD_SPEC_PATH "/volumes/projected",                \
        POD_SPEC_PATH "/volumes/name", CONTAINER_FIELD("volumeMounts/name"),                \
        CONTAINER_FIELD("volumeMounts/subPath*"), RELOADERS_FIELDS

/* Those that an operator owns, or that opt in. */
bool uses_are_followed(const struct subject *subject);

/* A map from "ConfigMap/name" or "Secret/name" to {all, required, copied, mounted, keys}. `copied`
 * is for env and subPath, which never change in a running container, and `mounted` for files that
 * do. `keys` maps each key in use to whether a pod needs it to start. What the workload excludes is
 * left out, and so are volumes that one of its containers watches. */
json_object *uses_new(const struct kind *kind, const json_object *workload);
