/* What a pod asks of a node, once the API server has made it from its template. */
#pragma once

#include "model/container.h"
#include "model/scheduling.h"

/* What is read of a workload for its ports and its room, beside SCHEDULING_FIELDS. */
#define NEEDS_PORT_FIELDS CONTAINER_FIELD("ports"), (POD_SPEC_PATH "/initContainers/restartPolicy")
#define NEEDS_ROOM_FIELDS                                       \
    CONTAINER_FIELD("resources"), (POD_SPEC_PATH "/resources"), \
        (POD_SPEC_PATH "/initContainers/restartPolicy")

#define RUNTIME_CLASS_GROUP "node.k8s.io"
#define RUNTIME_CLASS_KIND "RuntimeClass"

/* On a namespace. The first is for the admission plugin PodNodeSelector. */
#define NODE_SELECTOR_ANNOTATION "scheduler.alpha.kubernetes.io/node-selector"
#define OPENSHIFT_SELECTOR_ANNOTATION "openshift.io/node-selector"

struct needs {
    const json_object *spec;
    bool is_daemon;
    bool is_unknown;            /* its RuntimeClass cannot be read, so the rest may be too little */
    json_object *runtime_class; /* or NULL */
    /* The node selectors that admission adds, under RUNTIME_CLASS_KIND or the name of their
     * annotation; or NULL. */
    json_object *imposed;
    /* The tolerations that it adds, or NULL. The DaemonSet controller goes by the template alone,
     * so its pods have none that count. */
    json_object *supplied;
};

/* The last two may be NULL. */
struct needs needs_of(const json_object *pod_spec, bool is_daemon, const json_object *runtime_class,
                      const json_object *namespace);

#define AUTO_NEEDS AUTO(needs_done)
void needs_done(struct needs *needs);

/* Lends the same for a pod spec that differs only in what it selects and tolerates. */
struct needs needs_view(const struct needs *needs, const json_object *pod_spec);

/* What the scheduler sets aside for it. */
struct amounts needs_room(const struct needs *needs);

/* Appends a text that is the same for two pods only if they select the same nodes. */
void needs_append_selection(const struct needs *needs, struct text *out);

/* These two are of a pod spec alone. The list is new, has items such as "80/TCP", and is NULL in
 * place of empty. */
json_object *needs_host_ports_new(const json_object *pod_spec);
bool needs_host_port(const json_object *pod_spec);
