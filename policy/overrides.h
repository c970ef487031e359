/* Which of the config's overrides hold for a subject. */
#pragma once

#include "policy/subject.h"

enum override_match {
    OVERRIDE_MISSES,
    OVERRIDE_MATCHES,
    OVERRIDE_UNKNOWN, /* it hangs on the labels of a namespace that cannot be read */
};

/* Whether or not it has ended. */
enum override_match override_match(const struct override *override, const struct subject *subject);

/* Fills `out`, and points the subject at it. Of several that match, the last wins, key by key. A
 * rule that an override may or may not change only warns, and repairs nothing. */
void overrides_resolve(struct subject *subject, struct overridden *out);
