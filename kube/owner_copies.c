#include "kube/owner_copies.h"

#include <stdlib.h>
#include <string.h>

/* The table's slot, and what malloc adds. */
enum {
    OVERHEAD_BYTES = 160
};

struct owner_copy {
    TAILQ_ENTRY(owner_copy) link;
    char *key;
    char *text;
    size_t bytes;
    bool was_used;
};

static void copy_free(void *pointer)
{
    struct owner_copy *copy = pointer;

    free(copy->key);
    free(copy->text);
    free(copy);
}

void owner_copies_init(struct owner_copies *copies)
{
    *copies = (struct owner_copies){.by_key.free_value = copy_free};
    TAILQ_INIT(&copies->by_use);
}

void owner_copies_done(struct owner_copies *copies)
{
    table_done(&copies->by_key);
}

const char *owner_copies_get(struct owner_copies *copies, const char *key)
{
    struct owner_copy *copy = table_get(&copies->by_key, key);

    if (copy == NULL) {
        return NULL;
    }
    copy->was_used = true;
    TAILQ_REMOVE(&copies->by_use, copy, link);
    TAILQ_INSERT_TAIL(&copies->by_use, copy, link);
    return copy->text;
}

void owner_copies_remove(struct owner_copies *copies, const char *key)
{
    struct owner_copy *copy = table_take(&copies->by_key, key);

    if (copy != NULL) {
        TAILQ_REMOVE(&copies->by_use, copy, link);
        copies->bytes -= copy->bytes;
        copy_free(copy);
    }
}

void owner_copies_remove_prefixed(struct owner_copies *copies, const char *prefix)
{
    TABLE_EACH (row, &copies->by_key) {
        if (text_starts_with(row.key, prefix)) {
            owner_copies_remove(copies, row.key);
        }
    }
}

void owner_copies_put(struct owner_copies *copies, const char *key, const char *text,
                      bool is_wanted)
{
    const struct owner_copy *earlier = table_get(&copies->by_key, key);
    bool was_used = is_wanted || (earlier != NULL && earlier->was_used);
    size_t bytes = sizeof *earlier + 2 * strlen(key) + strlen(text) + OVERHEAD_BYTES;

    owner_copies_remove(copies, key);
    if (bytes > OWNER_COPY_LIMIT || (!was_used && copies->bytes + bytes > OWNER_COPIES_LIMIT)) {
        return;
    }
    while (copies->bytes + bytes > OWNER_COPIES_LIMIT) {
        owner_copies_remove(copies, TAILQ_FIRST(&copies->by_use)->key);
    }
    struct owner_copy *copy = memory_new(sizeof *copy);

    *copy = (struct owner_copy){
        .key = text_copy(key), .text = text_copy(text), .bytes = bytes, .was_used = was_used};
    table_put(&copies->by_key, key, copy);
    copies->bytes += bytes;
    if (was_used) {
        TAILQ_INSERT_TAIL(&copies->by_use, copy, link);
    } else {
        TAILQ_INSERT_HEAD(&copies->by_use, copy, link);
    }
}
