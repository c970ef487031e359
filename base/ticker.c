#include "base/ticker.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"

struct ticker {
    ticker_work *work;
    void *context;
    int64_t pause_ms;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool stopping;
};

static bool pause_and_go_on(struct ticker *ticker)
{
    int64_t until_ms = clock_now_ms() + ticker->pause_ms;

    AUTO_LOCK(&ticker->lock);
    while (!ticker->stopping && clock_condition_wait(&ticker->woken, &ticker->lock, until_ms)) {
    }
    return !ticker->stopping;
}

static void *run(void *context)
{
    struct ticker *ticker = context;

    do {
        ticker->work(ticker->context);
    } while (pause_and_go_on(ticker));
    return NULL;
}

struct ticker *ticker_start(ticker_work *work, void *context, int64_t pause_ms)
{
    AUTO_FREE struct ticker *ticker = memory_new(sizeof *ticker);

    *ticker = (struct ticker){work, context, pause_ms, .lock = PTHREAD_MUTEX_INITIALIZER};
    clock_condition_init(&ticker->woken);
    return pthread_create(&ticker->thread, NULL, run, ticker) == 0 ? STEAL(ticker) : NULL;
}

void ticker_free(struct ticker *ticker)
{
    if (ticker == NULL) {
        return;
    }
    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->woken);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->woken);
    free(ticker);
}
