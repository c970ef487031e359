#include "model/workload.h"

#include "base/json/pointer.h"

static int64_t count_at(const json_object *workload, const char *pointer)
{
    return pointer != NULL ? doc_int(pointer_get(workload, pointer)) : 0;
}

static bool is_observed(const struct kind *kind, const json_object *workload)
{
    return kind->rollout.revision == NULL || doc_int_at(workload, "status", "observedGeneration") >=
                                                 doc_int_at(workload, "metadata", "generation");
}

int64_t workload_wanted_pods(const struct kind *kind, const json_object *workload)
{
    return count_at(workload, kind->rollout.wanted_pods);
}

int64_t workload_unavailable_pods(const struct kind *kind, const json_object *workload)
{
    int64_t missing =
        workload_wanted_pods(kind, workload) - count_at(workload, kind->rollout.available_pods);

    return missing > 0 ? missing : 0;
}

bool workload_is_rolling(const struct kind *kind, const json_object *workload)
{
    int64_t updated = count_at(workload, kind->rollout.updated_pods);
    int64_t kept = count_at(workload, kind->rollout.partition);

    return !is_observed(kind, workload) || updated < workload_wanted_pods(kind, workload) - kept ||
           updated < count_at(workload, kind->rollout.all_pods);
}

int64_t workload_updated_pods(const struct kind *kind, const json_object *workload)
{
    return count_at(workload, kind->rollout.updated_pods);
}

bool workload_may_have_old_pods(const struct kind *kind, const json_object *workload)
{
    int64_t updated = workload_updated_pods(kind, workload);

    return updated < workload_wanted_pods(kind, workload) ||
           updated < count_at(workload, kind->rollout.all_pods);
}

static bool is_stopped(const struct kind *kind, const json_object *workload)
{
    const json_object *value =
        kind->rollout.hold != NULL ? pointer_get(workload, kind->rollout.hold) : NULL;

    return value != NULL &&
           text_equal(text_or(doc_string(value), doc_print(value)), kind->rollout.hold_value);
}

bool workload_has_finished(const struct kind *kind, const json_object *workload, int64_t allowed)
{
    if (is_stopped(kind, workload)) {
        return is_observed(kind, workload);
    }
    return !workload_is_rolling(kind, workload) &&
           workload_unavailable_pods(kind, workload) <= allowed;
}

const char *workload_hold(const struct kind *kind, const json_object *workload)
{
    if (is_stopped(kind, workload)) {
        return kind->rollout.hold_reason;
    }
    return count_at(workload, kind->rollout.partition) > 0 ? "its partition holds pods back" : NULL;
}

const char *workload_revision(const struct kind *kind, const json_object *workload)
{
    /* With the Recreate strategy, it is written only once the old pods are gone. */
    bool awaits_pods = kind->rollout.all_pods != NULL && workload_wanted_pods(kind, workload) > 0 &&
                       count_at(workload, kind->rollout.updated_pods) == 0;
    bool settled = !kind->rollout.revision_lags || (is_observed(kind, workload) && !awaits_pods);

    return settled && kind->rollout.revision != NULL
               ? doc_string(pointer_get(workload, kind->rollout.revision))
               : NULL;
}
