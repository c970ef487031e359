#include "model/workload.h"

#include "base/json/pointer.h"

static int64_t count_at(const json_object *workload, const char *pointer)
{
    return pointer != NULL ? doc_int(pointer_get(workload, pointer)) : 0;
}

static bool is_observed(const json_object *workload)
{
    return doc_int_at(workload, "status", "observedGeneration") >=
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

    return !is_observed(workload) || updated < workload_wanted_pods(kind, workload) ||
           updated < count_at(workload, kind->rollout.all_pods);
}

bool workload_has_finished(const struct kind *kind, const json_object *workload, int64_t allowed)
{
    if (workload_hold(kind, workload) != NULL) {
        return is_observed(workload);
    }
    return !workload_is_rolling(kind, workload) &&
           workload_unavailable_pods(kind, workload) <= allowed;
}

const char *workload_hold(const struct kind *kind, const json_object *workload)
{
    const json_object *value =
        kind->rollout.hold != NULL ? pointer_get(workload, kind->rollout.hold) : NULL;

    return value != NULL && text_equal(text_or(doc_string(value), doc_print(value)),
                                       kind->rollout.hold_value)
               ? kind->rollout.hold_reason
               : NULL;
}

const char *workload_revision(const struct kind *kind, const json_object *workload)
{
    /* With the Recreate strategy, it is written only once the old pods are gone. */
    bool settled = !kind->rollout.revision_lags ||
                   (is_observed(workload) && (workload_wanted_pods(kind, workload) == 0 ||
                                              count_at(workload, kind->rollout.updated_pods) > 0));

    return settled ? doc_string(pointer_get(workload, kind->rollout.revision)) : NULL;
}
