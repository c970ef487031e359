/* One PolicyReport or ClusterPolicyReport (wgpolicyk8s.io/v1alpha2) for each object with findings,
 * where that CRD is installed. */
#pragma once

#include "controller/inspection.h"

/* Writes, changes or deletes the inspected object's report, if it is out of date. */
void policy_report_publish(struct inspection *inspection);
