/* The rule in an audit: one finding for a DaemonSet, as grave as its gravest part. Its patch moves
 * a pod only where `taints` asks for that, or to bring back one that was evicted. */
#pragma once

#include "policy/finding.h"

void inspect_tolerations(const struct subject *subject, struct findings *out);
