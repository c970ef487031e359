/* Which nodes the DaemonSet controller gives a pod. */
#pragma once

#include "model/kind.h"
#include "model/node.h"

/* What the functions below read of a workload. */
#define SCHEDULING_FIELDS                                                                   \
    POD_SPEC_PATH "/nodeSelector", POD_SPEC_PATH "/tolerations", POD_SPEC_PATH "/nodeName", \
        POD_SPEC_PATH "/os", POD_SPEC_PATH "/hostNetwork",                                  \
        POD_SPEC_PATH "/affinity/nodeAffinity/required*"

const json_object *scheduling_required_affinity(const json_object *pod_spec);

/* Whether a label's value meets an item of matchExpressions. It is NULL for no such label. */
bool scheduling_satisfies(const json_object *requirement, const char *found);

/* As the operators Gt and Lt of a requirement read their operands. */
bool scheduling_parse_integer(const char *text, long long *out);

/* Whether every term of its required node affinity asks for just this label. */
bool scheduling_affinity_requires(const json_object *pod_spec, const char *key, const char *value);

/* Appends a text that is the same for two pods only if they select the same nodes. */
void scheduling_append_selection(const json_object *pod_spec, struct text *out);

/* A new pod spec with only those fields. */
json_object *scheduling_selection_new(const json_object *pod_spec);

/* Whether a pod with these tolerations, in place of its own, comes and stays despite the taint.
 * Counts those that the controller adds to every DaemonSet pod. */
bool scheduling_tolerates_taint(const json_object *pod_spec, const json_object *tolerations,
                                const struct taint *taint);

/* The first of the nodes' taints that it does not tolerate in that way, or NULL. */
const struct taint *scheduling_obstacle(const json_object *pod_spec, const json_object *tolerations,
                                        const struct node_class *class);

/* The first lasting taint of such nodes that would evict the DaemonSet pod, or NULL. */
const struct taint *scheduling_evictor(const json_object *pod_spec, const struct node_class *class);

/* Whether a new pod that selects such nodes could come and run there, if they had room. */
bool scheduling_fits(const json_object *pod_spec, bool is_daemon, const struct node_class *class);

/* What its containers request, and whether an empty node has that much. */
struct amounts scheduling_asked(const json_object *pod_spec);
bool scheduling_has_room(struct amounts allocatable, struct amounts asked);

/* A new list of the ports of its node that it takes, such as "80/TCP". */
json_object *scheduling_host_ports_new(const json_object *pod_spec);

/* Whether there are any, so that no two of its pods share a node. */
bool scheduling_takes_host_port(const json_object *pod_spec);

/* Whether a term of pod anti-affinity selects pods with these labels. */
bool scheduling_repels(const json_object *term, const json_object *labels);

/* Whether its selector or affinity says which operating system it wants, or rules Windows out. */
bool scheduling_selects_an_os(const json_object *pod_spec);

/* Why the pod could not run on such nodes, though it selects them: their OS or "virtual". Or NULL.
 */
const char *scheduling_unfitness(const json_object *pod_spec, const struct node_class *class);
