/* Which decisions may rest on a copy of the owner that is a moment old. */
#pragma once

#include "server/admission.h"

/* If not, the review is judged again from live reads. */
bool staleness_is_harmless(const struct config *config, const struct review *review,
                           enum stage stage, const struct decision *decision);
