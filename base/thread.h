/* Threads, and locks that release themselves. Mutexes start from PTHREAD_MUTEX_INITIALIZER, and
 * need no teardown. */
#pragma once

#include <pthread.h>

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

/* Ends the process if it cannot, as when memory runs out. */
static inline void thread_start(pthread_t *out, void *(*run)(void *), void *argument)
{
    memory_check(pthread_create(out, NULL, run, argument) == 0 ? out : NULL);
}
