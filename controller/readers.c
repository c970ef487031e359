#include "controller/readers.h"

#include <stdlib.h>

#include "base/digest.h"

struct link {
    uint64_t source;    /* its digest: a collision only has an object judged once more */
    const char *reader; /* the table's key */
    LIST_ENTRY(link) neighbours;
};

struct reader {
    size_t count;
    struct link links[];
};

void readers_done(struct readers *readers)
{
    table_done(&readers->by_reader);
}

void readers_set(struct readers *readers, const char *reader, const struct table *sources)
{
    struct reader *before = table_get(&readers->by_reader, reader);

    for (size_t i = 0; before != NULL && i < before->count; i++) {
        LIST_REMOVE(&before->links[i], neighbours);
    }
    if (table_count(sources) == 0) {
        table_remove(&readers->by_reader, reader);
        return;
    }
    readers->by_reader.free_value = free;
    struct reader *now = memory_new(sizeof *now + table_count(sources) * sizeof(struct link));
    const char *key = table_put(&readers->by_reader, reader, now);

    TABLE_EACH (row, sources) {
        struct link *link = &now->links[now->count++];

        *link = (struct link){digest_number(row.key), .reader = key};
        LIST_INSERT_HEAD(&readers->buckets[link->source % READERS_BUCKETS], link, neighbours);
    }
}

bool readers_exist(const struct readers *readers, const char *source)
{
    uint64_t digest = digest_number(source);
    const struct link *link = LIST_FIRST(&readers->buckets[digest % READERS_BUCKETS]);

    while (link != NULL && link->source != digest) {
        link = LIST_NEXT(link, neighbours);
    }
    return link != NULL;
}

void readers_wake(const struct readers *readers, const char *source, struct queue *queue,
                  int64_t at_ms, int64_t spacing_ms)
{
    uint64_t digest = digest_number(source);
    const struct link *link = NULL;

    LIST_FOREACH (link, &readers->buckets[digest % READERS_BUCKETS], neighbours) {
        if (link->source == digest) {
            queue_add(queue, link->reader, at_ms);
            at_ms += spacing_ms;
        }
    }
}
