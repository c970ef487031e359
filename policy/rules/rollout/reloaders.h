/* Programs that bring a changed ConfigMap or Secret to the pods, so that nobody has to roll them.
 */
#pragma once

#include "model/container.h"

#define RELOADER_ANNOTATIONS(metadata)                                               \
    metadata "/annotations/reloader.stakater.*", metadata "/annotations/configmap*", \
        metadata "/annotations/secret*"

/* What the functions below read of a workload. */
#define RELOADERS_FIELDS                                                                \
    RELOADER_ANNOTATIONS("/metadata"), RELOADER_ANNOTATIONS(TEMPLATE_PATH "/metadata"), \
        CONTAINER_FIELD("name"), CONTAINER_FIELD("image"), CONTAINER_FIELD("command"),  \
        CONTAINER_FIELD("args"), POD_SPEC_PATH "/initContainers/restartPolicy"

/* And of the annotations of a ConfigMap or Secret. */
extern const struct shape reloaders_annotations_shape[];

/* Whether a container watches the files that it mounts, for as long as the pod runs. */
bool reloaders_is_watcher(const struct container *container);

/* Whether Stakater's Reloader is asked to roll the workload when `source` changes. `title` is
 * "ConfigMap/name" or "Secret/name". */
bool reloaders_roll_for(const struct kind *kind, const json_object *workload, const char *title,
                        const json_object *source);
