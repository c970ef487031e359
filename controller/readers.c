#include "controller/readers.h"

#include <stdlib.h>
#include <sys/queue.h>

struct link {
    struct source *source;
    const struct reader *reader;
    LIST_ENTRY(link) siblings; /* the other links to that source */
};

/* Here and below, the key is the table's. */
struct source {
    const char *key;
    LIST_HEAD(, link) links;
};

struct reader {
    const char *key;
    size_t count;
    struct link links[];
};

void readers_done(struct readers *readers)
{
    table_done(&readers->by_source);
    table_done(&readers->by_reader);
}

static struct source *ensure_source(struct readers *readers, const char *key)
{
    struct source *source = table_get(&readers->by_source, key);

    if (source == NULL) {
        source = memory_new(sizeof *source);
        readers->by_source.free_value = free;
        source->key = table_put(&readers->by_source, key, source);
    }
    return source;
}

static struct reader *reader_new(struct readers *readers, const struct table *sources)
{
    struct reader *reader = memory_new(sizeof *reader + table_count(sources) * sizeof(struct link));

    TABLE_EACH (row, sources) {
        struct link *link = &reader->links[reader->count++];

        link->reader = reader;
        link->source = ensure_source(readers, row.key);
        LIST_INSERT_HEAD(&link->source->links, link, siblings);
    }
    return reader;
}

void readers_set(struct readers *readers, const char *reader, const struct table *sources,
                 struct table *unread)
{
    struct reader *before = table_get(&readers->by_reader, reader);
    /* The new links first, so that a source which stays is never without one. */
    struct reader *now = table_count(sources) > 0 ? reader_new(readers, sources) : NULL;

    for (size_t i = 0; before != NULL && i < before->count; i++) {
        struct source *source = before->links[i].source;

        LIST_REMOVE(&before->links[i], siblings);
        if (LIST_EMPTY(&source->links)) {
            table_put(unread, source->key, NULL);
            table_remove(&readers->by_source, source->key);
        }
    }
    readers->by_reader.free_value = free;
    if (now != NULL) {
        now->key = table_put(&readers->by_reader, reader, now);
    } else {
        table_remove(&readers->by_reader, reader);
    }
}

void readers_find(const struct readers *readers, const char *source, struct table *found)
{
    const struct source *read = table_get(&readers->by_source, source);

    for (const struct link *link = read != NULL ? LIST_FIRST(&read->links) : NULL; link != NULL;
         link = LIST_NEXT(link, siblings)) {
        table_put(found, link->reader->key, NULL);
    }
}
