#include "http/workers.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

struct workers {
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t woken;
    pthread_t *threads;
    size_t count;
    size_t limit;
    STAILQ_HEAD(, task) queue;
    size_t unfinished; /* tasks that are queued or running */
    bool stopping;
};

static void *work(void *argument)
{
    struct workers *workers = argument;

    pthread_mutex_lock(&workers->lock);
    while (!workers->stopping || !STAILQ_EMPTY(&workers->queue)) {
        struct task *task = STAILQ_FIRST(&workers->queue);

        if (task == NULL) {
            pthread_cond_wait(&workers->woken, &workers->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&workers->queue, link);
        pthread_mutex_unlock(&workers->lock);
        task->run(task);
        pthread_mutex_lock(&workers->lock);
        workers->unfinished--;
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *workers_new(size_t limit)
{
    struct workers *workers = memory_new(sizeof *workers);

    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->woken, NULL);
    workers->threads = memory_resize(NULL, limit, sizeof *workers->threads);
    workers->limit = limit;
    STAILQ_INIT(&workers->queue);
    return workers;
}

void workers_submit(struct workers *workers, struct task *task)
{
    pthread_mutex_lock(&workers->lock);
    if (workers->unfinished >= workers->count && workers->count < workers->limit) {
        workers->count +=
            pthread_create(&workers->threads[workers->count], NULL, work, workers) == 0;
    }
    /* The system may refuse even one thread. */
    bool is_queued = workers->count > 0;
    if (is_queued) {
        STAILQ_INSERT_TAIL(&workers->queue, task, link);
        workers->unfinished++;
    }
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->woken);
    if (!is_queued) {
        task->run(task);
    }
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->woken);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->count; i++) {
        pthread_join(workers->threads[i], NULL);
    }
    pthread_cond_destroy(&workers->woken);
    pthread_mutex_destroy(&workers->lock);
    free(workers->threads);
    free(workers);
}
