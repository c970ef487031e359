/* How far the rollout of a DaemonSet or Deployment has come, by its status. */
#pragma once

#include "base/json/doc.h"

int64_t progress_unavailable(const json_object *workload);

/* Every pod has the present template, and no more than `allowed` are unavailable. */
bool progress_has_finished(const json_object *workload, int64_t allowed);

/* "it is paused" or "it updates only on delete", where a new template rolls nothing; else NULL. */
const char *progress_hold(const json_object *workload);
