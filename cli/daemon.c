#include "cli/daemon.h"

#include <malloc.h>
#include <signal.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/log_queue.h"
#include "cli/common.h"

enum {
    TRIM_INTERVAL_MS = 10000
};

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

bool daemon_begin(const struct arguments *arguments, struct error *err)
{
    sigset_t signals = stop_signals();

    /* By default glibc keeps an arena for each thread, and stops returning large blocks. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
    mallopt(M_TRIM_THRESHOLD, MIB);
    common_allow_many_files();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    log_queue_start();
    return log_set_level(arguments_string(arguments, "log-level"), err) ||
           error_wrap(err, "--log-level");
}

bool daemon_wait_for_signal(int64_t timeout_ms)
{
    sigset_t signals = stop_signals();
    int64_t deadline_ms = timeout_ms < 0 ? INT64_MAX : clock_now_ms() + timeout_ms;

    for (int64_t left_ms = deadline_ms - clock_now_ms(); left_ms > 0;
         left_ms = deadline_ms - clock_now_ms()) {
        struct timespec pause =
            clock_timespec(left_ms < TRIM_INTERVAL_MS ? left_ms : TRIM_INTERVAL_MS);

        if (sigtimedwait(&signals, NULL, &pause) > 0) {
            return true;
        }
        /* Give back what a burst left behind in the middle of the heap. */
        malloc_trim(0);
    }
    return false;
}
