/* What a change of additions does to a DaemonSet's pods, and which nodes it stays off after it. */
#pragma once

#include "policy/rules/toleration/standing.h"

/* The texts are NULL where there is nothing to say, or the nodes are unknown. */
struct effect {
    char *change;   /* "reaches 3 more nodes: 2 control-plane, 1 pci; it keeps off 1 node: 1 gpu" */
    char *kept_off; /* the last part of that */
    char *unasked;  /* "stays off 1 node: 1 gpu", of those that `taints` could bring it to */
    char *missed;   /* the same, of those that it is asked to reach and cannot */
    char *unfit;    /* "reaches 1 unfit node: 1 windows", with the additions that it has */
    char *fenced;   /* "keeps it off 1 node: 1 arm64", of those that it would reach by itself */
    struct table keys_beyond; /* of the taints that keep it off the unasked and the missed */
    node_traits shunned;      /* the fence that would go with tolerations of those */
    bool gains;               /* real nodes */
    bool gains_unasked;       /* also nodes to come */
    bool loses;
    bool stays_off_evictor; /* among the unasked is one with a NoExecute taint */
};

void effect_done(struct effect *effect);

struct effect effect_of(const struct terrain *terrain, struct additions from, struct additions to);
