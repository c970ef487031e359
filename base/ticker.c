#include "base/ticker.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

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

    pthread_mutex_lock(&ticker->lock);
    while (!ticker->stopping && clock_condition_wait(&ticker->woken, &ticker->lock, until_ms)) {
    }
    bool go_on = !ticker->stopping;
    pthread_mutex_unlock(&ticker->lock);
    return go_on;
}

static void *run(void *context)
{
    struct ticker *ticker = context;

    do {
        ticker->work(ticker->context);
    } while (pause_and_go_on(ticker));
    return NULL;
}

bool ticker_start(ticker_work *work, void *context, int64_t pause_ms, struct ticker **out,
                  struct error *err)
{
    AUTO_FREE struct ticker *ticker = memory_new(sizeof *ticker);

    ticker->work = work;
    ticker->context = context;
    ticker->pause_ms = pause_ms;
    pthread_mutex_init(&ticker->lock, NULL);
    clock_condition_init(&ticker->woken);
    int result = pthread_create(&ticker->thread, NULL, run, ticker);
    if (result != 0) {
        return error_set(err, "starting a thread: %s", strerror(result));
    }
    *out = STEAL(ticker);
    return true;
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
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}
