/* Walks a pod spec's init containers and containers:
 *
 *     for (struct container each = {.pod = pod}; container_next(&each);) */
#pragma once

#include "model/kind.h"

/* One field of every container, as a rule declares it. */
#define CONTAINER_FIELD(field) \
    POD_SPEC_PATH "/containers/" field, POD_SPEC_PATH "/initContainers/" field

struct container {
    const json_object *pod;
    size_t position; /* one past this container's, counting the init containers first */
    const json_object *value;
    const char *name;
};

bool container_next(struct container *container);

/* False for an init container that is no sidecar. */
bool container_keeps_running(const struct container *container);

/* The JSON pointer, in the workload, of one of its fields. */
char *container_path(const struct kind *kind, const struct container *container, const char *field);

/* The container of that name, or NULL. */
const json_object *container_find(const json_object *pod, const char *name);
