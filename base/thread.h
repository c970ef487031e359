/* Threads, and locks that release themselves. Mutexes start from PTHREAD_MUTEX_INITIALIZER, and
 * need no teardown. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

/* Holds the mutex until the end of the block. */
#define AUTO_LOCK(mutex) \
    AUTO(thread_unlock) __attribute__((unused)) pthread_mutex_t *held_ = thread_lock(mutex)

static inline pthread_mutex_t *thread_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void thread_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Returns what a thread was started for. If that is NULL it ends the process, as when memory runs
 * out. */
static inline void *thread_check(void *started)
{
    if (started == NULL) {
        fputs("holdfast: the system refused a thread; look at the limits on processes and memory\n",
              stderr);
        _exit(2);
    }
    return started;
}

static inline void thread_start(pthread_t *out, void *(*run)(void *), void *argument)
{
    thread_check(pthread_create(out, NULL, run, argument) == 0 ? out : NULL);
}
