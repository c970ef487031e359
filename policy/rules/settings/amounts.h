/* The two settings that a child can honour with no field that has their value: a number of pods,
 * and the size of a volume. */
#pragma once

#include "policy/family/comparison.h"

/* Whether the audience may have that many in some other way, or may rightly have another number. */
bool amounts_excuse_replicas(const struct family *family, const struct wish *wish,
                             const struct audience *audience);

/* Whether its claims have been grown in place, or cannot shrink. */
bool amounts_excuse_volume_size(const struct family *family, const struct wish *wish,
                                const struct audience *audience);
