#include "store/changes.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"

void changes_init(struct changes *changes)
{
    changes->versions = (struct table){.free_value = free};
    pthread_mutex_init(&changes->lock, NULL);
    clock_condition_init(&changes->wake);
}

void changes_done(struct changes *changes)
{
    table_done(&changes->versions);
    pthread_cond_destroy(&changes->wake);
    pthread_mutex_destroy(&changes->lock);
}

void changes_note(struct changes *changes, const char *key, const char *version)
{
    if (changes != NULL) {
        pthread_mutex_lock(&changes->lock);
        table_put(&changes->versions, key, text_copy(version));
        pthread_cond_signal(&changes->wake);
        pthread_mutex_unlock(&changes->lock);
    }
}

struct table changes_take(struct changes *changes, int64_t deadline_ms)
{
    pthread_mutex_lock(&changes->lock);
    while (table_count(&changes->versions) == 0 && clock_now_ms() < deadline_ms &&
           clock_condition_wait(&changes->wake, &changes->lock, deadline_ms)) {
    }
    struct table taken = changes->versions;
    changes->versions = (struct table){.free_value = free};
    pthread_mutex_unlock(&changes->lock);
    return taken;
}
