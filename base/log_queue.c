#include "base/log_queue.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

enum {
    FLUSH_MS = 1000,
    GATHER_MS = 2, /* between writes, so that a burst does not wake the thread for each line */
};

static struct {
    bool is_started;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t added;
    pthread_cond_t written;
    struct text waiting;
    size_t writing_bytes;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .added = PTHREAD_COND_INITIALIZER};

/* Not through stdio, whose lock a blocked thread would still hold when the process exits. */
static void write_all(const struct text *lines)
{
    for (size_t done = 0; done < lines->size;) {
        ssize_t size = write(STDERR_FILENO, lines->data + done, lines->size - done);

        if (size >= 0) {
            done += (size_t)size;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

static void *run(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&queue.lock);
        queue.writing_bytes = 0;
        pthread_cond_broadcast(&queue.written);
        while (queue.waiting.size == 0) {
            pthread_cond_wait(&queue.added, &queue.lock);
        }
        AUTO_TEXT struct text lines = queue.waiting;
        queue.waiting = (struct text){0};
        queue.writing_bytes = lines.size;
        pthread_mutex_unlock(&queue.lock);
        write_all(&lines);
        poll(NULL, 0, GATHER_MS);
    }
    return unused;
}

void log_queue_start(void)
{
    struct stat output;
    pthread_t thread;

    if (fstat(STDERR_FILENO, &output) == 0 && !S_ISREG(output.st_mode)) {
        clock_condition_init(&queue.written);
        thread_start(&thread, run, NULL);
        pthread_detach(thread);
        queue.is_started = true;
    }
}

bool log_queue_add(const struct text *line)
{
    if (!queue.is_started) {
        fputs(line->data, stderr);
        return true;
    }
    pthread_mutex_lock(&queue.lock);
    bool has_room = queue.waiting.size + queue.writing_bytes < LOG_QUEUE_LIMIT;
    if (has_room) {
        text_append_bytes(&queue.waiting, line->data, line->size);
    }
    pthread_mutex_unlock(&queue.lock);
    pthread_cond_signal(&queue.added);
    return has_room;
}

void log_queue_flush(void)
{
    int64_t until_ms = clock_now_ms() + FLUSH_MS;

    AUTO_LOCK(&queue.lock);
    while (queue.waiting.size + queue.writing_bytes > 0 &&
           clock_condition_wait(&queue.written, &queue.lock, until_ms)) {
    }
}
