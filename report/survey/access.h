/* The part of coverage that only a cluster can tell. */
#pragma once

#include "kube/client.h"
#include "report/survey/coverage.h"

/* Notes each kind of owner that Holdfast's ServiceAccounts may not read, and each profile of the
 * config whose kind is not served. */
void access_survey(struct coverage *coverage, const struct config *config,
                   struct kube_client *client, int64_t timeout_ms);
