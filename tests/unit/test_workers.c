#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdatomic.h>

#include "http/workers.h"

struct chore {
    struct task task;
    pthread_barrier_t *meeting;
    atomic_int *done;
};

static void run_chore(struct task *task)
{
    struct chore *chore = (struct chore *)task;

    if (chore->meeting != NULL) {
        pthread_barrier_wait(chore->meeting);
    }
    ++*chore->done;
}

UNIT_TEST(waiting_tasks_overlap_and_the_rest_queue)
{
    enum {
        LIMIT = 4,
        CHORES = 500
    };
    struct workers *workers = workers_new(LIMIT);
    struct chore chores[CHORES];
    pthread_barrier_t meeting;
    atomic_int done = 0;

    /* The first few can finish only if they all run at once. */
    pthread_barrier_init(&meeting, NULL, LIMIT);
    for (size_t i = 0; i < CHORES; i++) {
        chores[i] = (struct chore){{.run = run_chore}, i < LIMIT ? &meeting : NULL, &done};
        workers_submit(workers, &chores[i].task);
    }
    workers_free(workers);
    pthread_barrier_destroy(&meeting);
    assert_int_equal(done, CHORES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waiting_tasks_overlap_and_the_rest_queue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
