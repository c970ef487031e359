/* Threads for work that waits. They start as they are needed, up to a limit; then tasks queue. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

/* Embed one in the work's own state. */
struct task {
    void (*run)(struct task *task);
    STAILQ_ENTRY(task) link;
};

struct workers;

struct workers *workers_new(size_t limit);

/* Finishes every task first. */
void workers_free(struct workers *workers);

void workers_submit(struct workers *workers, struct task *task);
