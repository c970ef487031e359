#include "controller/readers.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/digest.h"

enum {
    BUCKETS = 1 << 16 /* at Kubernetes' limits, about 120,000 keys are read */
};

struct link {
    uint64_t source;    /* its digest: a collision only has an object judged once more */
    const char *reader; /* the table's key */
    LIST_ENTRY(link) neighbours;
};

LIST_HEAD(link_list, link);

struct reader {
    size_t count;
    struct link links[];
};

void readers_done(struct readers *readers)
{
    free(readers->buckets);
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
    if (readers->buckets == NULL) {
        readers->buckets = memory_new(BUCKETS * sizeof *readers->buckets);
        readers->by_reader.free_value = free;
    }
    struct reader *now = memory_new(sizeof *now + table_count(sources) * sizeof(struct link));
    const char *key = table_put(&readers->by_reader, reader, now);

    TABLE_EACH (row, sources) {
        struct link *link = &now->links[now->count++];

        *link = (struct link){digest_number(row.key), .reader = key};
        LIST_INSERT_HEAD(&readers->buckets[link->source % BUCKETS], link, neighbours);
    }
}

/* The next link to that source after `link`, or with NULL the first. */
static const struct link *next_link(const struct readers *readers, uint64_t source,
                                    const struct link *link)
{
    link = link != NULL               ? LIST_NEXT(link, neighbours)
           : readers->buckets != NULL ? LIST_FIRST(&readers->buckets[source % BUCKETS])
                                      : NULL;
    while (link != NULL && link->source != source) {
        link = LIST_NEXT(link, neighbours);
    }
    return link;
}

bool readers_exist(const struct readers *readers, const char *source)
{
    return next_link(readers, digest_number(source), NULL) != NULL;
}

void readers_find(const struct readers *readers, const char *source, struct table *found)
{
    uint64_t digest = digest_number(source);

    for (const struct link *link = NULL; (link = next_link(readers, digest, link)) != NULL;) {
        table_put(found, link->reader, NULL);
    }
}
