/* The keys that have changed, on their way from the threads that watch to the one that judges.
 * Beside those of objects there are those of the index's terms, and those of collections, which
 * change when they become readable or unreadable, or when some of their changes may be lost. */
#pragma once

#include <pthread.h>

#include "base/table.h"

struct changes {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct table versions;
};

void changes_init(struct changes *changes);
void changes_done(struct changes *changes);

/* The resourceVersion is NULL if the object is deleted, or that is not known. Takes NULL. */
void changes_note(struct changes *changes, const char *key, const char *version);

/* Waits for a change or the deadline, and hands over the table from keys to versions. */
struct table changes_take(struct changes *changes, int64_t deadline_ms);
