/* Copies of owners as text, within a budget. Those that were asked for longest ago make room. The
 * caller does the locking. */
#pragma once

#include <sys/queue.h>

#include "base/table.h"
#include "base/text.h"

#define OWNER_COPIES_LIMIT (4 * MIB)
#define OWNER_COPY_LIMIT (128 * KIB)

struct owner_copies {
    struct table by_key;
    TAILQ_HEAD(, owner_copy) by_use; /* the first is the next to go */
    size_t bytes;
};

void owner_copies_init(struct owner_copies *copies);
void owner_copies_done(struct owner_copies *copies);

/* NULL if there is none. Counts as a use, and lends the text until the next call. */
const char *owner_copies_get(struct owner_copies *copies, const char *key);

/* An earlier copy always goes. The new one displaces others only if it `is_wanted` now, or if
 * it takes the place of one that was used. */
void owner_copies_put(struct owner_copies *copies, const char *key, const char *text,
                      bool is_wanted);

void owner_copies_remove(struct owner_copies *copies, const char *key);
void owner_copies_remove_prefixed(struct owner_copies *copies, const char *prefix);
