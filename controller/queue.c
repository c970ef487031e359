#include "controller/queue.h"

#include <stdlib.h>

#include "base/text.h"

enum {
    MOST_DOUBLINGS = 8
};

struct queue_item {
    const char *key; /* the table's */
    int64_t at_ms;
    uint64_t order; /* among those of the same time */
    size_t place;   /* in the heap */
};

void queue_done(struct queue *queue)
{
    for (size_t i = 0; i < table_count(&queue->items); i++) {
        free(queue->heap[i]);
    }
    table_done(&queue->items);
    free(queue->heap);
}

static bool goes_before(const struct queue_item *a, const struct queue_item *b)
{
    return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->order < b->order;
}

static void put_at(struct queue *queue, size_t place, struct queue_item *item)
{
    queue->heap[place] = item;
    item->place = place;
}

static void move_up(struct queue *queue, struct queue_item *item)
{
    size_t place = item->place;

    for (; place > 0 && goes_before(item, queue->heap[(place - 1) / 2]); place = (place - 1) / 2) {
        put_at(queue, place, queue->heap[(place - 1) / 2]);
    }
    put_at(queue, place, item);
}

/* Fills the empty top of the heap. */
static void move_down(struct queue *queue, struct queue_item *item)
{
    size_t count = table_count(&queue->items);
    size_t place = 0;

    for (size_t child = 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && goes_before(queue->heap[child + 1], queue->heap[child]);
        if (!goes_before(queue->heap[child], item)) {
            break;
        }
        put_at(queue, place, queue->heap[child]);
        place = child;
    }
    put_at(queue, place, item);
}

void queue_add(struct queue *queue, const char *key, int64_t at_ms)
{
    struct queue_item *item = table_get(&queue->items, key);

    if (at_ms >= (item != NULL ? item->at_ms : INT64_MAX)) {
        return;
    }
    if (item == NULL) {
        item = memory_new(sizeof *item);
        item->place = table_count(&queue->items);
        queue->heap = memory_grow(queue->heap, item->place, sizeof *queue->heap);
        item->key = table_put(&queue->items, key, item);
    }
    item->at_ms = at_ms;
    item->order = queue->added++;
    move_up(queue, item);
}

void queue_add_all(struct queue *queue, const struct table *keys, int64_t at_ms)
{
    TABLE_EACH (row, keys) {
        queue_add(queue, row.key, at_ms);
    }
}

int64_t queue_next_ms(const struct queue *queue)
{
    return table_count(&queue->items) > 0 ? queue->heap[0]->at_ms : INT64_MAX;
}

char *queue_pop(struct queue *queue, int64_t now_ms)
{
    if (queue_next_ms(queue) > now_ms) {
        return NULL;
    }
    AUTO_FREE struct queue_item *first = queue->heap[0];
    char *key = text_copy(first->key);

    table_remove(&queue->items, key);
    if (table_count(&queue->items) > 0) {
        move_down(queue, queue->heap[table_count(&queue->items)]);
    } else {
        /* A burst, such as the first list, leaves a large table behind. */
        table_done(&queue->items);
    }
    return key;
}

int64_t backoff_fail(struct backoff *backoff, int64_t now_ms, int64_t first_pause_ms)
{
    unsigned doublings = backoff->failures < MOST_DOUBLINGS ? backoff->failures : MOST_DOUBLINGS;

    backoff->failures++;
    backoff->until_ms = now_ms + (first_pause_ms << doublings);
    return backoff->until_ms;
}
