#include "policy/rules/rollout/stale_pods.h"

#include "base/clock.h"
#include "policy/pods.h"

/* A container reads its settings again when it restarts. */
static time_t started_at(const json_object *pod)
{
    time_t earliest = 0;
    time_t started = 0;

    DOC_EACH_ITEM (status, doc_at(pod, "status", "containerStatuses")) {
        if (clock_parse(doc_string_at(status.value, "state", "running", "startedAt"), &started) &&
            (earliest == 0 || started < earliest)) {
            earliest = started;
        }
    }
    /* The node's clock may be behind the API server's. */
    return clock_parse(doc_string_at(pod, "metadata", "creationTimestamp"), &started) &&
                   started > earliest
               ? started
               : earliest;
}

bool stale_pods_count(const struct subject *subject, struct moment write, struct stale_pods *out,
                      struct error *why)
{
    AUTO_JSON json_object *pods = NULL;

    if (pods_lookup(subject->lookup, subject->object, subject->namespace, AGE_CURRENT, &pods,
                    why) == LOOKUP_UNKNOWN) {
        return error_wrap(why, "its pods are unknown");
    }
    *out = (struct stale_pods){.all = doc_count(pods)};
    DOC_EACH_ITEM (pod, pods) {
        time_t started = started_at(pod.value);

        /* In doubt it is fresh, since a stale one may be restarted. */
        if (text_equal(doc_string_at(pod.value, "status", "phase"), "Running") &&
            (started < write.at ||
             (started == write.at && object_version(pod.value) < write.version))) {
            out->earliest = out->stale == 0 || started < out->earliest ? started : out->earliest;
            out->stale++;
        }
    }
    return true;
}
