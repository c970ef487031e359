#include "cli/common.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/log_queue.h"
#include "base/yaml/reader.h"
#include "policy/rules/table.h"

enum {
    TRIM_INTERVAL_MS = 10000
};

bool common_read_config(const struct arguments *arguments, json_object **out, struct error *err)
{
    const char *path = arguments_string(arguments, "config");

    return path == NULL || yaml_read_file(path, out, err);
}

bool common_load_config(const struct arguments *arguments, struct config **out, struct error *err)
{
    const char *path = arguments_string(arguments, "config");
    AUTO_JSON json_object *doc = NULL;

    if (!common_read_config(arguments, &doc, err)) {
        return false;
    }
    return config_parse(doc, all_rules, out, err) ||
           error_wrap(err, "%s", text_or(path, "the defaults"));
}

bool common_connect(const struct arguments *arguments, struct kube_client **out, struct error *err)
{
    struct kube_options options = {
        .kubeconfig = arguments_string(arguments, "kubeconfig"),
        .context = arguments_string(arguments, "context"),
    };

    return kube_client_new(&options, out, err);
}

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

bool common_become_daemon(const struct arguments *arguments, struct error *err)
{
    sigset_t signals = stop_signals();
    struct rlimit files;

    /* By default glibc keeps an arena for each thread, and stops returning large blocks. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
    mallopt(M_TRIM_THRESHOLD, MIB);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    log_queue_start();
    return log_set_level(arguments_string(arguments, "log-level"), err) ||
           error_wrap(err, "--log-level");
}

bool common_wait_for_signal(int64_t timeout_ms)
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
