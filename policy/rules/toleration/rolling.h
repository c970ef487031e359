/* Whether a write restarts the pods whatever Holdfast does. Any change of a pod template restarts
 * them all, so additions may only join a rollout that is certain. */
#pragma once

#include "policy/rules/toleration/ledger.h"

#define TEMPLATE_ANNOTATIONS_PATH TEMPLATE_PATH "/metadata/annotations"

/* A later webhook may put back what a write drops, or an image that it changes. So this takes
 * something that the old template did not have. */
bool rolling_is_certain(const struct subject *subject, const struct ledger *ledger);

/* The same from the template's annotations alone, by which tools roll pods. */
bool rolling_is_announced(const struct subject *subject);

/* Whether, but for additions, an update leaves the pod template as it was. */
bool rolling_is_ruled_out(const struct subject *subject, const struct ledger *ledger);
