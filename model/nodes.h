/* A cluster's nodes, and what rules ask of them. Any thread may call these. */
#pragma once

#include "model/node_set.h"
#include "model/scheduling.h"

/* A selector's size in bytes, times the number of nodes, above which it is not matched. */
#define NODES_MATCH_LIMIT ((size_t)1000 * 1000 * 1000)

struct nodes;

struct nodes *nodes_new(void);
void nodes_free(struct nodes *nodes);
DEFINE_CLEANUP(nodes)

size_t nodes_count(struct nodes *nodes);

/* Whether a printed key is that of a Node, or of one of Karpenter's NodePools. Of those only
 * nodes_select takes notice. */
bool nodes_hold(const char *key);

/* These return whether the set has changed. An object with no kind is a Node. */
bool nodes_put(struct nodes *nodes, const json_object *object);
bool nodes_remove(struct nodes *nodes, const char *key);

struct node_group {
    const struct node_class *class;
    size_t count; /* 0 for the nodes that a NodePool may make */
};

/* The nodes that a pod selects, in an order that depends only on their classes. The set is
 * locked until node_selection_done, so do nothing slow in between. */
struct node_selection {
    struct nodes *locked; /* NULL if they are unknown, or see NODES_MATCH_LIMIT */
    node_traits cluster;  /* of all nodes, selected or not */
    const struct node_group *groups;
    size_t count;
};

#define AUTO_NODE_SELECTION AUTO(node_selection_done)
void node_selection_done(struct node_selection *selection);

/* As the taint's own flag, which does not know those that a NodePool declares. */
bool node_selection_is_startup(const struct node_selection *selection, const struct taint *taint);

/* A text that differs between two selections unless they have the same classes. */
void node_selection_append_classes(const struct node_selection *selection, struct text *out);

/* `nodes` may be NULL. */
struct node_selection nodes_select(struct nodes *nodes, const json_object *pod_spec);

bool nodes_selects_any(struct nodes *nodes, const json_object *pod_spec);

/* How many of them a new pod could run on, by scheduling_fits, counted up to `most`. Those with the
 * same value of the label `topology_key`, if that is not NULL, count as one. */
size_t nodes_count_places(struct nodes *nodes, const json_object *pod_spec, bool is_daemon,
                          const char *topology_key, size_t most);

/* Whether a pod belongs on the node of that name. True if there is no such node. */
bool nodes_admit(struct nodes *nodes, const json_object *pod_spec, const char *name);

/* Zero where it is unknown. */
struct amounts nodes_allocatable(struct nodes *nodes, const char *name);

/* Whether that node has a passing taint: it is starting, ailing or on its way out. */
bool nodes_is_in_transit(struct nodes *nodes, const char *name);

/* How many run a DaemonSet's pod, as of the resourceVersion that *version gets. */
size_t nodes_count_running(struct nodes *nodes, const json_object *pod_spec, int64_t *version);

/* A new map from the name of each node that a NoExecute taint has evicted a DaemonSet's pod from,
 * and keeps it off, to that taint's key. The taint must have been seen to come after the
 * resourceVersion `since`, or the node must be in the map `known`. */
json_object *nodes_evicted_new(struct nodes *nodes, const json_object *pod_spec, int64_t since,
                               const json_object *known);

/* Visits, with the set locked, the nodes that run one of the two DaemonSet pods and not the other:
 * up to `most` for each pod, of `count` in all. False if there are no nodes at all. */
typedef void nodes_visit(void *context, const char *name, bool runs_first, size_t count);
bool nodes_compare(struct nodes *nodes, const json_object *first, const json_object *second,
                   size_t most, nodes_visit *visit, void *context);

/* For a set that no longer changes, so that positions keep their meaning. A position may be empty.
 */
size_t nodes_position_count(const struct nodes *nodes);
const struct node *nodes_at(const struct nodes *nodes, size_t position);
struct node_set nodes_running(const struct nodes *nodes, const json_object *daemon_pod_spec);
