/* Which tolerations to add to a DaemonSet's own, so that it runs on each node where it belongs and
 * on no other. Admission, audits and repair all ask here. */
#pragma once

#include "model/nodes.h"
#include "policy/config/names.h"

enum unfit_nodes {
    UNFIT_AVOID,
    UNFIT_IGNORE,
};

/* The rule's own keys in the config. */
struct toleration_options {
    struct names taints; /* all of them, unless it is given */
    enum unfit_nodes unfit_nodes;
};

struct additions_request {
    const struct toleration_options *options;
    const json_object *pod_spec;
    const json_object *own;     /* its tolerations, without any that Holdfast added */
    const json_object *earlier; /* those that it added; they stay while they do no harm */
    const struct node_selection *nodes;
};

/* The caller frees both. They stay NULL where the nodes are unknown. */
struct additions_words {
    /* What the change from the earlier additions does: "reaches 3 more nodes: 2 control-plane". */
    char *effect;
    /* What stays wrong because fit and unfit nodes share their taints, or NULL: "reaches 1 unfit
     * node: 1 windows". */
    char *dilemma;
};

/* A new list, which is empty if its own are enough. */
json_object *additions_new(const struct additions_request *request, struct additions_words *out);

/* A new list of its own with the additions: at the end, or ahead of the first with a time limit. */
json_object *additions_placed_new(const json_object *own, const json_object *additions);

/* Whether nothing can be wanted beside these, whatever the nodes and the options are. */
bool additions_are_needless(const json_object *own);
