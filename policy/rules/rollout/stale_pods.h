/* Which of a workload's pods have been running since before a write. */
#pragma once

#include "policy/subject.h"

/* When a ConfigMap or a Secret was written. */
struct moment {
    time_t at;
    int64_t version; /* its resourceVersion, which orders what happened in one second; or 0 */
};

struct stale_pods {
    size_t stale;
    size_t all;
    time_t earliest; /* when the first of the stale ones started */
};

bool stale_pods_count(const struct subject *subject, struct moment write, struct stale_pods *out,
                      struct error *why);
