/* A cluster's nodes, and what rules ask of them. Any thread may call these. */
#pragma once

#include "model/fit.h"
#include "model/node_set.h"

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
    size_t count;   /* 0 for the nodes that a NodePool may make */
    bool is_barred; /* by an OBSTACLE_IMPOSED */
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

/* `nodes` may be NULL. */
struct node_selection nodes_select(struct nodes *nodes, const struct needs *needs);

bool nodes_selects_any(struct nodes *nodes, const json_object *pod_spec);

/* How many a new pod would fit if they were empty, counted up to `most`. Those with the same value
 * of the label `topology_key`, if that is not NULL, count as one. */
size_t nodes_count_places(struct nodes *nodes, const struct needs *needs, const char *topology_key,
                          size_t most);

/* What fit_obstacle says of the node of that name. There is none if there is no such node. */
struct obstacle nodes_obstacle(struct nodes *nodes, const struct needs *needs, const char *name,
                               const json_object *neighbours, unsigned sought);

/* Whether there is none of OBSTACLES_TO_PLACING. */
bool nodes_admit(struct nodes *nodes, const struct needs *needs, const char *name);

/* Whether that node has a passing taint: it is starting, ailing or on its way out. */
bool nodes_is_in_transit(struct nodes *nodes, const char *name);

/* How many run a DaemonSet's pod, as of the resourceVersion that *version gets. */
size_t nodes_count_running(struct nodes *nodes, const struct needs *needs, int64_t *version);

/* A new map from the name of each node that a NoExecute taint has evicted a DaemonSet's pod from,
 * and keeps it off, to that taint's key. The taint must have been seen to come after the
 * resourceVersion `since`, or the node must be in the map `known`. */
json_object *nodes_evicted_new(struct nodes *nodes, const struct needs *needs, int64_t since,
                               const json_object *known);

/* A new map of the nodes that would gain and lose a DaemonSet's pod: {"lacking": {count, names},
 * "surplus": {count, names}}. Each names up to `most`, and is left out if there are none. */
json_object *nodes_compare_new(struct nodes *nodes, const struct needs *now,
                               const struct needs *then, size_t most);

/* For a set that no longer changes, so that positions keep their meaning. A position may be empty.
 */
size_t nodes_position_count(const struct nodes *nodes);
const struct node *nodes_at(const struct nodes *nodes, size_t position);
struct node_set nodes_running(const struct nodes *nodes, const struct needs *needs);
