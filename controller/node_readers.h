/* Queues the verdicts that a change of the nodes may alter. An autoscaler changes many nodes in a
 * row, so that is done in rounds. For one thread. Start from {0}. */
#pragma once

#include "controller/queue.h"
#include "controller/readers.h"
#include "store/store.h"

struct node_readers {
    bool is_due;
    int64_t round_ms;        /* of the next round if one is due, or else of the last */
    struct table selections; /* by key, what the pods select, as text: a tree is far larger */
};

void node_readers_done(struct node_readers *rounds);

void node_readers_note_change(struct node_readers *rounds, int64_t now_ms);

/* INT64_MAX if no round is due. */
int64_t node_readers_next_ms(const struct node_readers *rounds);

/* Lends a key for a verdict that hangs only on which classes of nodes the pod selects. */
const char *node_readers_note(struct node_readers *rounds, const struct needs *needs,
                              const struct node_selection *selection);

/* Queues the readers of each such key that no longer holds, and those of all nodes.
 * `nodes` is NULL if they are unknown. */
void node_readers_wake(struct node_readers *rounds, const struct readers *readers,
                       struct nodes *nodes, int64_t now_ms, struct queue *queue);
