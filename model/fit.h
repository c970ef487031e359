/* Whether a pod fits a node. */
#pragma once

#include "model/needs.h"

/* On every node of OpenShift, whose DaemonSet controller obeys a namespace's node selector. Any
 * other makes pods that stay Pending, or that run after all if PodNodeSelector is off. */
#define OPENSHIFT_NODE_LABEL "node.openshift.io/os_id"

/* In the order in which they are looked for. */
enum obstacle_kind {
    OBSTACLE_NONE = 0,
    OBSTACLE_SELECTOR = 1 << 0, /* its nodeName, nodeSelector or required node affinity */
    OBSTACLE_IMPOSED = 1 << 1,  /* a node selector of its RuntimeClass or its namespace */
    OBSTACLE_TAINT = 1 << 2,
    OBSTACLE_CONDITION = 1 << 3, /* a cordon or another taint that every DaemonSet tolerates */
    OBSTACLE_OS = 1 << 4,        /* or a virtual node, for a DaemonSet */
    OBSTACLE_PORT = 1 << 5,
    OBSTACLE_ROOM = 1 << 6,
};

#define OBSTACLES_ALL (~0U)

/* Where these are not in its way, a DaemonSet has a pod, and any other pod is in its place. */
#define OBSTACLES_TO_PLACING (OBSTACLE_SELECTOR | OBSTACLE_TAINT)

struct obstacle {
    enum obstacle_kind kind;
    /* The field or key of the selector, the key in `imposed`, the taint's key, the OS or "virtual",
     * "80/TCP with pod a/b", or the resource. */
    char what[400];
};

/* The first obstacle of the sought kinds. `neighbours` is a list of the node's pods, or NULL. */
struct obstacle fit_obstacle(const struct needs *needs, const struct node *node,
                             const json_object *neighbours, unsigned sought);

/* Its parts, for those who weigh other tolerations in place of the pod's own, or nodes by class. */

/* Whether the pod comes and stays despite the taint. */
bool fit_tolerates(const struct needs *needs, const json_object *tolerations,
                   const struct taint *taint);

/* The first of the nodes' taints that it does not tolerate, or NULL. */
const struct taint *fit_taint(const struct needs *needs, const json_object *tolerations,
                              const struct node_class *class);

/* The first lasting one that would evict it, or NULL. */
const struct taint *fit_evictor(const struct needs *needs, const struct node_class *class);

/* Why it could not run on such nodes, though it selects them: their OS or "virtual". Or NULL. */
const char *fit_unfitness(const struct needs *needs, const struct node_class *class);

/* The resource of which the node is known to have less than that, or NULL. */
const char *fit_shortage(struct amounts room, const struct node *node);

/* A host port that both take, or NULL. */
char *fit_shared_port_new(const struct needs *needs, const json_object *other_pod);
