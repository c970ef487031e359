#include "http/workers.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

/* Each waits on its own condition, so that the most recently used one, whose caches are warm, can
 * be woken first. */
struct worker {
    struct workers *pool;
    pthread_t thread;
    pthread_cond_t wake;
    struct task *task;
    struct worker *next_idle;
};

struct workers {
    pthread_mutex_t lock;
    struct worker *all;
    size_t count;
    size_t limit;
    struct worker *idle;
    struct task *queue;
    struct task **queue_end;
    bool stopping;
};

/* Call with the lock held. NULL when it is time to stop. */
static struct task *next_task(struct worker *worker)
{
    struct workers *pool = worker->pool;

    if (worker->task == NULL && pool->queue != NULL) {
        worker->task = pool->queue;
        pool->queue = pool->queue->next;
        pool->queue_end = pool->queue != NULL ? pool->queue_end : &pool->queue;
    }
    if (worker->task == NULL) {
        worker->next_idle = pool->idle;
        pool->idle = worker;
    }
    while (worker->task == NULL && !pool->stopping) {
        pthread_cond_wait(&worker->wake, &pool->lock);
    }
    return STEAL(worker->task);
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    for (;;) {
        pthread_mutex_lock(&worker->pool->lock);
        struct task *task = next_task(worker);
        pthread_mutex_unlock(&worker->pool->lock);
        if (task == NULL) {
            return NULL;
        }
        task->run(task);
    }
}

struct workers *workers_new(size_t limit)
{
    struct workers *workers = memory_new(sizeof *workers);

    pthread_mutex_init(&workers->lock, NULL);
    workers->all = memory_resize(NULL, limit, sizeof *workers->all);
    workers->limit = limit;
    workers->queue_end = &workers->queue;
    return workers;
}

static bool start_worker(struct workers *workers, struct task *task)
{
    if (workers->count == workers->limit) {
        return false;
    }
    struct worker *worker = &workers->all[workers->count];

    *worker = (struct worker){.pool = workers, .wake = PTHREAD_COND_INITIALIZER, .task = task};
    bool started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    workers->count += started;
    return started;
}

void workers_submit(struct workers *workers, struct task *task)
{
    pthread_mutex_lock(&workers->lock);
    struct worker *idle = workers->idle;
    bool taken = idle != NULL || start_worker(workers, task);

    if (idle != NULL) {
        workers->idle = idle->next_idle;
        idle->task = task;
    } else if (!taken && workers->count > 0) {
        task->next = NULL;
        *workers->queue_end = task;
        workers->queue_end = &task->next;
        taken = true;
    }
    pthread_mutex_unlock(&workers->lock);
    if (idle != NULL) {
        pthread_cond_signal(&idle->wake);
    } else if (!taken) {
        /* The system refuses even one thread. */
        task->run(task);
    }
}

void workers_free(struct workers *workers)
{
    if (workers == NULL) {
        return;
    }
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < workers->count; i++) {
        pthread_cond_signal(&workers->all[i].wake);
        pthread_join(workers->all[i].thread, NULL);
        pthread_cond_destroy(&workers->all[i].wake);
    }
    pthread_mutex_destroy(&workers->lock);
    free(workers->all);
    free(workers);
}
