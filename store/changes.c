#include "store/changes.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

void changes_init(struct changes *changes)
{
    *changes = (struct changes){PTHREAD_MUTEX_INITIALIZER, .versions.free_value = free};
    clock_condition_init(&changes->wake);
}

void changes_done(struct changes *changes)
{
    table_done(&changes->versions);
    pthread_cond_destroy(&changes->wake);
}

void changes_note(struct changes *changes, const char *key, const char *version)
{
    if (changes != NULL) {
        AUTO_LOCK(&changes->lock);
        table_put(&changes->versions, key, text_copy(version));
        pthread_cond_signal(&changes->wake);
    }
}

struct table changes_take(struct changes *changes, int64_t deadline_ms)
{
    AUTO_LOCK(&changes->lock);
    while (table_count(&changes->versions) == 0 && clock_now_ms() < deadline_ms &&
           clock_condition_wait(&changes->wake, &changes->lock, deadline_ms)) {
    }
    struct table taken = changes->versions;
    changes->versions = (struct table){.free_value = free};
    return taken;
}
