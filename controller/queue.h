/* The keys that need a look, each once, in the order of the time from which it may have one. A key
 * that is added again keeps its place, so none waits for more than one round of the others. For one
 * thread. Start from {0}. */
#pragma once

#include <stdint.h>

#include "base/table.h"

struct queue {
    struct table items; /* by key */
    struct queue_item **heap;
    uint64_t added;
};

void queue_done(struct queue *queue);

/* Where the key is there already, the earlier time holds. Adding for INT64_MAX does nothing. */
void queue_add(struct queue *queue, const char *key, int64_t at_ms);
void queue_add_all(struct queue *queue, const struct table *keys, int64_t at_ms);

/* When the first key's time comes, or INT64_MAX. */
int64_t queue_next_ms(const struct queue *queue);

/* Removes the first key, which the caller frees; NULL if its time has not come. */
char *queue_pop(struct queue *queue, int64_t now_ms);

/* A pause that doubles with each failure, eight times at most. Start from {0}. */
struct backoff {
    unsigned failures;
    int64_t until_ms;
};

/* Returns the new until_ms. */
int64_t backoff_fail(struct backoff *backoff, int64_t now_ms, int64_t first_pause_ms);
