#include "model/workload.h"

static bool is_deployment(const json_object *workload)
{
    return text_equal(doc_string_at(workload, "kind"), "Deployment");
}

static int64_t wanted_pods(const json_object *workload)
{
    return is_deployment(workload) ? doc_int_at(workload, "spec", "replicas")
                                   : doc_int_at(workload, "status", "desiredNumberScheduled");
}

int64_t progress_unavailable(const json_object *workload)
{
    int64_t missing = wanted_pods(workload) -
                      doc_int_at(workload, "status",
                                 is_deployment(workload) ? "availableReplicas" : "numberAvailable");

    return missing > 0 ? missing : 0;
}

const char *progress_hold(const json_object *workload)
{
    if (doc_true_at(workload, "spec", "paused")) {
        return "it is paused";
    }
    return text_equal(doc_string_at(workload, "spec", "updateStrategy", "type"), "OnDelete")
               ? "it updates only on delete"
               : NULL;
}

bool progress_has_finished(const json_object *workload, int64_t allowed)
{
    const json_object *status = doc_at(workload, "status");
    int64_t updated =
        doc_int_at(status, is_deployment(workload) ? "updatedReplicas" : "updatedNumberScheduled");
    int64_t old = is_deployment(workload) ? doc_int_at(status, "replicas") - updated : 0;

    if (doc_int_at(status, "observedGeneration") < doc_int_at(workload, "metadata", "generation")) {
        return false;
    }
    return progress_hold(workload) != NULL || (updated >= wanted_pods(workload) && old <= 0 &&
                                               progress_unavailable(workload) <= allowed);
}
