/* What each class of the nodes that a DaemonSet selects is to it: whether additions must bring it
 * there, may, or must not. */
#pragma once

#include "base/table.h"
#include "policy/rules/toleration/ledger.h"
#include "policy/rules/toleration/options.h"

enum standing {
    STANDING_OWN,   /* its own tolerations reach them */
    STANDING_FREE,  /* their taints will pass, and it may come before that */
    STANDING_ASKED, /* by `taints`, or since it was evicted from them */
    STANDING_HELD,  /* additions have brought it there, and it stays */
    /* It must stay off the rest. */
    STANDING_WAITS, /* until their taints pass */
    STANDING_AVOIDED,
    STANDING_BARRED, /* its RuntimeClass or its namespace keeps it from running there, or may */
    STANDING_UNFIT,
};

/* The caller fills in the first part. */
struct terrain {
    const struct toleration_options *options;
    struct needs needs;     /* a view, of the pod without additions */
    const json_object *own; /* its tolerations */
    const struct node_selection *nodes;
    struct additions earlier;
    const struct table *held;   /* from standing_note_held */
    const json_object *evicted; /* from nodes_evicted_new, or NULL */
    bool has_cluster;
    bool may_fence;
    bool is_moved; /* its writer changes what it selects or tolerates */

    enum standing *standings; /* one for each group of the nodes */
    node_traits shunned;      /* of the nodes, now or to come, that additions must not reach */
    node_traits fenceable;    /* those of them that a fence may keep it off */
    bool is_open_to_windows;  /* whose taints may have any effect, and no fence can be had */
};

void standing_survey(struct terrain *terrain);
void terrain_done(struct terrain *terrain);

/* Notes the classes that only its earlier additions bring the pod to. */
void standing_note_held(const struct terrain *terrain, struct table *held);

/* Its own tolerations with these, only for the functions below. */
json_object *standing_with_new(const struct terrain *terrain, const json_object *additions);

/* Whether that taint lasts, and keeps off a pod with these tolerations. */
bool standing_is_blocked(const struct terrain *terrain, const json_object *tolerations,
                         const struct taint *taint);

/* What keeps the pod from such nodes with these tolerations in place of its own; or NULL. Where a
 * lasting taint keeps it off by itself, a passing one is not trusted to. */
const struct taint *standing_obstacle(const struct terrain *terrain, const json_object *tolerations,
                                      const struct node_class *class);

enum precision {
    BY_KEY,
    BY_VALUE,
    BY_EFFECT,
    PRECISION_COUNT
};

/* A new list of what, beside `present`, gets the pod past the lasting taints of such nodes. */
json_object *standing_lacking_new(const struct terrain *terrain, const json_object *present,
                                  const struct node_class *class, enum precision precision);

/* As the taint's own flag, with the start-up taints of NodePools. */
bool standing_is_passing(const struct terrain *terrain, const struct taint *taint);

/* Why it is unfit for such nodes, in a word; or NULL. */
const char *standing_unfitness(const struct terrain *terrain, const struct node_class *class);
